"""Boots an ISO in a QEMU machine of the test's choice, with its monitor and its screen."""

import re
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest
from qemu.qmp import QMPError
from qemu.qmp.legacy import QEMUMonitorProtocol

from composer.image.iso import write_iso
from composer.run.qemu import find_qemu
from tests.support import build
from tests.system.hardware.screens import read_screen

PATIENCE = 120  # seconds, for any one thing
PROBE = "tests/system/hardware/probe.toml"

UEFI = "-bios /usr/share/ovmf/OVMF.fd"
SCREEN = "-vga std"
_BARE_AND_PAUSED = "-nodefaults -no-user-config -display none -no-reboot -no-shutdown -S"
_LAST_WORDS = r"(cannot go on|ended with status [1-9]).*\n"
_DRIVE = "-drive id=iso,if=none,format=raw,snapshot=on,file=janus.iso"
CD = f"{_DRIVE},media=cdrom -device ide-cd,drive=iso,bootindex=0"
DISK = f"{_DRIVE} -device ide-hd,drive=iso,bootindex=0"
USB = f"{_DRIVE} -device qemu-xhci -device usb-storage,drive=iso,bootindex=0"


def make_iso(folder, options="poweroff=0", image=None):
    write_iso(folder / "janus.iso", [("Janus", image or build(PROBE).image, options)], 0)


class Machine:
    def __init__(self, folder, serial, monitor):
        self.folder = folder
        self.serial = serial
        self.monitor = monitor
        self.console = ""

    def wait_for(self, pattern):
        """Reads the serial port up to a match."""
        deadline = time.monotonic() + PATIENCE
        while not (match := re.search(pattern, self.console)):
            data = b""
            if time.monotonic() < deadline and not re.search(_LAST_WORDS, self.console):
                with suppress(TimeoutError):
                    data = self.serial.recv(1 << 16)
            if not data:
                pytest.fail(f"no {pattern!r} in:\n{self.console[-3000:]}")
            self.console += data.decode(errors="replace").replace("\r", "")
        return match

    def command(self, name, **arguments):
        answer = self.monitor.cmd_obj({"execute": name, "arguments": arguments})
        assert "error" not in answer
        return answer["return"]

    def wait_for_power_off(self):
        """QEMU only pauses then, so the screen can still be read."""
        while (event := self.monitor.pull_event(float(PATIENCE)))["event"] != "SHUTDOWN":
            continue
        assert event["data"]["reason"] == "guest-shutdown"

    def memory(self, address, size):
        self.command("pmemsave", val=address, size=size, filename="memory")
        return (self.folder / "memory").read_bytes()

    def wait_for_screen(self, pattern):
        """Returns the screen's rows once they match. It tells of no change, so it is polled."""
        deadline = time.monotonic() + PATIENCE
        while not re.search(pattern, "".join(rows := read_screen(self))):
            assert time.monotonic() < deadline, "\n".join(rows)
            time.sleep(0.5)
        return rows


@contextmanager
def started(folder, arguments, *, has_serial=True, descriptors=()):
    """`arguments` may name files in the folder."""
    with ExitStack() as stack:
        serial, its_serial = map(stack.enter_context, socket.socketpair())
        control, its_control = map(stack.enter_context, socket.socketpair())
        words = ["timeout", "--signal=KILL", str(5 * PATIENCE), find_qemu()]
        words += _BARE_AND_PAUSED.split()
        words += f"-chardev socket,id=qmp,fd={its_control.fileno()} -mon qmp,mode=control".split()
        if has_serial:
            words += f"-chardev socket,id=com,fd={its_serial.fileno()} -serial chardev:com".split()
        process = subprocess.Popen(
            [*words, *arguments.split()],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            pass_fds=[its_serial.fileno(), its_control.fileno(), *descriptors],
        )
        stack.callback(process.wait)
        stack.callback(process.terminate)
        its_serial.close()
        its_control.close()
        serial.settimeout(PATIENCE)
        monitor = QEMUMonitorProtocol(control)
        stack.callback(_hang_up, monitor)
        monitor.connect()
        machine = Machine(folder, serial, monitor)
        machine.command("cont")
        yield machine


def _hang_up(monitor):
    with suppress(QMPError, OSError, EOFError):
        monitor.close()
