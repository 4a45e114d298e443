"""`janus run --gdb`: stands between gdb and QEMU's stub, one gdb at a time."""

import platform
import select
import shlex
import socket
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from composer.debug.background import beside, callers
from composer.debug.gdb.addresses import Addresses
from composer.debug.gdb.files import SCRIPT, Files
from composer.debug.gdb.machine import Machine
from composer.debug.gdb.packets import INTERRUPT, Closed, Link
from composer.debug.gdb.port import is_welcome
from composer.debug.gdb.questions import answering, listen_for_questions
from composer.debug.gdb.requests import Requests
from composer.debug.kernel import Kernel
from composer.errors import JanusError
from composer.plan.system import System
from composer.run import qemu

_GDB = "gdb" if platform.machine() == "x86_64" else "gdb-multiarch"
_KILLED = "X09"


class GdbServer:
    def __init__(
        self,
        stack: ExitStack,
        listener: socket.socket,
        kernel: Kernel,
        system: System,
        kernel_file: Path,
        programs: Mapping[str, Path],
    ) -> None:
        """`stack` removes gdb's files."""
        self._listener = listener
        self._kernel = kernel
        self._killed = False
        self._addresses = Addresses(kernel, system, programs)
        self._ours, self._qemus = map(stack.enter_context, socket.socketpair())
        self.port: int = listener.getsockname()[1]
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="janus-gdb-")))
        gates = kernel.layout["GATES_ADDRESS"]
        self._files = Files(folder, kernel_file, gates, self.port)
        self._files.show(self._addresses)
        self._questions = stack.enter_context(listen_for_questions(folder))
        self.command = shlex.join([_GDB, "-q", "-x", str(folder / SCRIPT)])

    def follow(self, programs: Mapping[str, Path]) -> None:
        self._addresses.follow(programs)
        self._files.show(self._addresses)

    def attached_to(self, machine: qemu.Machine) -> qemu.Machine:
        """It starts paused."""
        stub = self._qemus.fileno()
        arguments = ("-chardev", f"socket,id=gdb,fd={stub}", "-gdb", "chardev:gdb", "-S")
        return machine.extended(arguments, stub)

    @contextmanager
    def serving(
        self, machine: qemu.Machine, guest: qemu.Guest, paused: threading.Event
    ) -> Iterator[None]:
        """Stops the guest at the end."""
        self._qemus.close()
        paused.set()
        is_kvm = machine.accelerator.name == "kvm"
        target = Machine(Link(self._ours), self._kernel, self._addresses, paused, is_kvm)

        def serve() -> None:
            for connection in callers(self._listener):
                if is_welcome(connection, guest.pid):
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    with suppress(Closed):
                        self._serve(Link(connection), target, machine.cores, guest)

        def stop() -> None:
            guest.stop()
            self._listener.shutdown(socket.SHUT_RDWR)

        with answering(self._questions, target, self._files.assembly), beside(serve, stop):
            try:
                yield
            except JanusError as error:
                raise JanusError("gdb has killed the system") if self._killed else error from None

    def _serve(self, gdb: Link, target: Machine, cores: int, guest: qemu.Guest) -> None:
        requests = Requests(gdb, target, cores, self._kernel, self._addresses)
        is_attached = False
        try:
            while (packet := _next_packet(gdb, target.qemu)) != "D":
                is_attached = True
                target.stop()
                if packet == "k":
                    self._killed = True
                    guest.stop()
                elif packet != INTERRUPT:
                    gdb.send(requests.answer(packet))
            gdb.send("OK")
        except Closed as closed:
            if closed.args[0] is not gdb:
                gdb.send(_ending(guest))
                return
        if is_attached:
            target.let_go()


def _next_packet(gdb: Link, stub: Link) -> str:
    while not gdb.has_message():
        select.select([stub, gdb], [], [])[0][0].fill()
    return gdb.receive()


def _ending(guest: qemu.Guest) -> str:
    try:
        return f"W{guest.wait():02x}"
    except JanusError:
        return _KILLED
