"""Starts a machine that `janus status` and perhaps gdb can look into, and `janus update` change."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from composer.debug.kernel import Kernel
from composer.debug.live import live_view
from composer.debug.ram import Ram
from composer.debug.snapshot import Observer
from composer.debug.update.door import Bell, Door, with_room_for_updates
from composer.debug.update.fingerprint import fingerprint
from composer.debug.update.serving import Updater
from composer.errors import JanusError
from composer.image.assemble import BuiltSystem
from composer.plan.system import System
from composer.run import qemu
from composer.run.programs import RunningPrograms
from composer.run.qemu.network import LOOPBACK
from composer.spec.entries import CONSTRUCTOR


@dataclass(frozen=True)
class Observed:
    guest: qemu.Guest
    kernel: Kernel
    door: Door


@contextmanager
def start_observed(
    spec: Path,
    system: System,
    built: BuiltSystem,
    programs: RunningPrograms,
    gdb_listener: socket.socket | None,
    remark: Callable[[str], None],
    machine: qemu.Machine,
    *,
    is_updatable: bool = True,
) -> Iterator[Observed]:
    """As qemu.start."""
    with ExitStack() as stack:
        machine = with_room_for_updates(machine)
        ram = stack.enter_context(closing(Ram(machine.memory_mib)))
        bell = Bell(stack)
        machine = bell.attached_to(ram.attached_to(machine))
        kernel, paused = Kernel(ram, built.kernel), threading.Event()
        if gdb_listener:
            # Imported late: its libraries would slow every run's start.
            from composer.debug.gdb.server import GdbServer

            server = GdbServer(stack, gdb_listener, kernel, system, built.kernel, programs.current)
            guest = stack.enter_context(qemu.start(server.attached_to(machine)))
            stack.enter_context(server.serving(machine, guest, paused))
        else:
            guest = stack.enter_context(qemu.start(machine))
        bell.qemus.close()

        def obstacle() -> str | None:
            if not is_updatable:
                return "the instance of `janus exec` cannot be updated"
            if built.legend:
                return (
                    "a system that is traced cannot be updated: its trace names the old functions"
                )
            return "gdb has stopped the system: let it continue first" if paused.is_set() else None

        def changed() -> None:
            observer.follow(programs.current)
            if gdb_listener:
                server.follow(programs.current)

        door = Door(kernel, bell, programs.current[CONSTRUCTOR])
        try:
            observer = Observer(kernel, system, programs.current)
            facts = fingerprint(system) if is_updatable else {}
            updater = Updater(spec, system, facts, programs, door, obstacle, changed)
            stack.enter_context(live_view(spec, kernel, observer, updater, machine.cores, paused))
        except (JanusError, OSError) as error:
            remark(f"`janus status` will not find this system: {error}")
        if gdb_listener:
            remark(f"waiting for gdb on {LOOPBACK}:{server.port}; in another terminal, run")
            remark(f"  {server.command}")
        yield Observed(guest, kernel, door)
