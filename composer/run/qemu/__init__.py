"""Boots an image in a QEMU process that cannot outlive its parent."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from composer.errors import JanusError
from composer.host.children import dying_with_us
from composer.host.toolchain import not_installed
from composer.run.qemu import preload
from composer.run.qemu.accelerator import Accelerator
from composer.run.qemu.network import DEFAULT_NIC, forwards_ports, nic_device

_QEMU = "qemu-system-x86_64"


@dataclass(frozen=True)
class Machine:
    image: Path
    memory_mib: int
    accelerator: Accelerator
    cores: int = 1
    mpk: bool = True
    network: str | None = None  # a -netdev back end; without one there is no NIC
    icount: bool = False  # the guest's clock counts instructions; needs the emulator
    skips_idle_time: bool = True  # on that clock
    nic: str = nic_device(DEFAULT_NIC)  # the -device on that back end, whose id is "net"
    iommu: str | None = None  # its -device
    boot_options: tuple[str, ...] = ()
    lent_sockets: int | None = None  # the descriptor by which lending.py hands them over
    has_aliases: bool = False  # for UDP clients: see preload/replies.c
    extra_arguments: tuple[str, ...] = ()  # for QEMU, after ours
    extra_descriptors: tuple[int, ...] = ()  # open files that those name

    def extended(self, arguments: tuple[str, ...], descriptor: int) -> "Machine":
        return replace(
            self,
            extra_arguments=(*self.extra_arguments, *arguments),
            extra_descriptors=(*self.extra_descriptors, descriptor),
        )


@dataclass(frozen=True)
class Guest:
    """A running machine. It stalls if nobody reads its console, which ends when QEMU does."""

    console: BinaryIO
    _process: subprocess.Popen[bytes]
    _status: BinaryIO
    _messages: BinaryIO

    @property
    def pid(self) -> int:
        return self._process.pid

    def wait(self) -> int:
        """The system's status. Raises JanusError if QEMU ends without one."""
        code = self._process.wait()
        if status := _contents(self._status):
            return status[-1]
        if messages := _contents(self._messages).decode(errors="replace").strip():
            cause = messages
        elif code == 0:
            cause = "the machine reset itself, as it does on a triple fault"
        elif code < 0:
            cause = f"it got signal {-code} ({signal.strsignal(-code)})"
        else:
            cause = f"its exit status was {code}"
        raise JanusError(f"QEMU ended before the system gave a status: {cause}")

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


def find_qemu() -> str:
    path = shutil.which(_QEMU)
    if path is None:
        raise JanusError(not_installed(_QEMU, "qemu-system-x86"))
    return path


def counting_arguments(skips_idle_time: bool = True, shift: int = 0) -> tuple[str, ...]:
    """An instruction takes 2^shift ns. QEMU 10 then dies of a read of the x2APIC's timer."""
    clock = f"shift={shift},sleep={'off' if skips_idle_time else 'on'}"
    return ("-icount", clock, "-global", "x86_64-cpu.x2apic=off")


@contextmanager
def start(machine: Machine) -> Iterator[Guest]:
    """QEMU stops when the block is left, or when the calling thread dies, however it dies."""
    with ExitStack() as stack:
        image = stack.enter_context(machine.image.open("rb"))
        status = stack.enter_context(open(os.memfd_create("status"), "rb"))
        messages = stack.enter_context(open(os.memfd_create("messages"), "rb"))
        descriptors = [image.fileno(), status.fileno(), *machine.extra_descriptors]
        environment = None
        if machine.lent_sockets is not None:
            descriptors.append(machine.lent_sockets)
        if machine.lent_sockets is not None or forwards_ports(machine.network or ""):
            descriptors.append(stack.enter_context(preload.library()))
            environment = preload.environment(
                descriptors[-1], machine.lent_sockets, machine.has_aliases
            )
        read_end, write_end = os.pipe()
        console = stack.enter_context(open(read_end, "rb", buffering=0))
        try:
            process = subprocess.Popen(
                _command(machine, image.fileno(), write_end, status.fileno()),
                pass_fds=[*descriptors, write_end],
                env=environment,
                # QEMU never sees the terminal, so it cannot leave it in a bad state.
                stdin=subprocess.DEVNULL,
                stdout=messages,
                stderr=messages,
                start_new_session=True,
                preexec_fn=dying_with_us(),
            )
        finally:
            os.close(write_end)
        guest = Guest(console, process, status, messages)
        stack.callback(guest.stop)
        yield guest


def _command(machine: Machine, image: int, console: int, status: int) -> list[str]:
    # Files go by descriptor: QEMU would copy the image's path into the kernel's command line.
    options: list[tuple[str, ...]] = [
        ("-name", "janus"),
        ("-machine", "q35"),
        ("-accel", machine.accelerator.name),
        ("-cpu", machine.accelerator.cpu),
        ("-smp", str(machine.cores)),
        ("-m", f"{machine.memory_mib}M"),
        ("-display", "none"),
        ("-kernel", f"/dev/fd/{image}"),
        (
            "-append",
            " ".join(["exit=qemu", *["mpk=off"] * (not machine.mpk), *machine.boot_options]),
        ),
        ("-chardev", f"file,id=console,path=/dev/fd/{console}"),
        ("-serial", "chardev:console"),
        # QEMU's own exit status has room for only seven bits, and is ambiguous.
        ("-chardev", f"file,id=status,path=/dev/fd/{status}"),
        ("-device", "isa-debugcon,iobase=0xe9,chardev=status"),
        ("-device", "isa-debug-exit,iobase=0xf4,iosize=4"),
    ]
    if machine.iommu:
        options.append(("-device", machine.iommu))  # before the devices behind it
    if machine.network is not None:
        options += [("-netdev", f"{machine.network},id=net"), ("-device", machine.nic)]
    if machine.icount:
        options.append(counting_arguments(machine.skips_idle_time))
    words = [word for option in options for word in option] + list(machine.extra_arguments)
    return [find_qemu(), "-nodefaults", "-no-user-config", "-no-reboot", *words]


def _contents(file: BinaryIO) -> bytes:
    return os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0)
