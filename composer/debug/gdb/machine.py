"""Stops and resumes the machine through QEMU's gdb stub, in the addresses that gdb is shown."""

import re
import select
import struct
import threading
from contextlib import suppress

from composer.debug.gdb.addresses import Addresses
from composer.debug.gdb.packets import INTERRUPT, Closed, Link
from composer.debug.gdb.threads import REGISTERS, Thread
from composer.debug.kernel import Kernel
from composer.debug.ram import Unmapped

FIRST_WAITING = 10000  # plus a Janus thread's id: gdb's id for it, while it is on no core

_GENERAL = struct.Struct(f"<{len(REGISTERS)}Q")
_TRAP = re.compile(r"T05thread:(?P<core>\w+);(?:(?P<watch>[ra]?watch):(?P<address>\w+);)?")
_SOFTWARE, _HARDWARE = 0, 1  # breakpoints; the other types are watchpoints


class Machine:
    """Cores go by gdb's ids, from 1."""

    def __init__(
        self, qemu: Link, kernel: Kernel, addresses: Addresses, paused: threading.Event, kvm: bool
    ) -> None:
        self.qemu = qemu
        self._kernel = kernel
        self._addresses = addresses
        self._paused = paused
        self._kvm = kvm
        self._points: set[tuple[int, int, int]] = set()  # type, address, length

    def thread(self, id: int) -> Thread | None:
        """By gdb's id. A core has none early in the boot."""
        kernel = self._kernel
        with suppress(Unmapped, IndexError):
            if id >= FIRST_WAITING:
                return Thread(kernel, self._addresses, id - FIRST_WAITING)
            return Thread(kernel, self._addresses, kernel.active_thread(kernel.cores()[id - 1]))
        return None

    def registers(self, core: int) -> bytes:
        self.qemu.ask(f"Hg{core:x}")
        raw = bytes.fromhex(self.qemu.ask("g"))
        general = (self._shown(value, core) for value in _GENERAL.unpack_from(raw))
        return _GENERAL.pack(*general) + raw[_GENERAL.size :]

    def set_point(self, is_set: bool, kind: int, address: int, length: int) -> str:
        point = (kind, address, length)
        if is_set == (point in self._points):
            return "OK"
        # Under KVM a software breakpoint is a write, to a page that may not be mapped now.
        kind = _HARDWARE if kind == _SOFTWARE and self._kvm else kind
        real = self._addresses.real(address)
        reply = self.qemu.ask(f"{'Z' if is_set else 'z'}{kind},{real:x},{length:x}")
        if reply == "OK":
            self._points ^= {point}
        return reply

    def run(self, request: str, gdb: Link) -> str:
        """Returns the first stop that concerns gdb."""
        stepped = {int(core, 16) for core in re.findall(r";[sS]\w*:(\w+)", request)}
        while True:
            self._resume(request)
            stop, was_interrupted = self._await_stop(gdb)
            if not (trap := _TRAP.fullmatch(stop)):
                return stop
            core = int(trap["core"], 16)
            if not self._is_anothers(trap, core):
                if trap["watch"]:
                    address = self._shown(int(trap["address"], 16), core)
                    return f"T05thread:{core:x};{trap['watch']}:{address:x};"
                return stop
            if core in stepped:
                return f"T05thread:{core:x};"
            if was_interrupted:
                return f"T02thread:{core:x};"
            if not trap["watch"]:
                self.qemu.ask(f"vCont;s:{core:x}")  # a step passes over breakpoints

    def stop(self) -> None:
        if not self._paused.is_set():
            self.qemu.ask(INTERRUPT)
            self._paused.set()

    def let_go(self) -> None:
        self.stop()
        for point in list(self._points):
            self.set_point(False, *point)
        self._resume("c")

    def _resume(self, request: str) -> None:
        self._paused.clear()
        self.qemu.send(request)

    def _await_stop(self, gdb: Link) -> tuple[str, bool]:
        was_interrupted = False
        while not self.qemu.has_message():
            if not gdb.has_message():
                select.select([self.qemu, gdb], [], [])[0][0].fill()
            elif gdb.receive() == INTERRUPT:
                was_interrupted = True
                self.qemu.send(INTERRUPT)
        self._paused.set()
        stop = self.qemu.receive()
        # Newer QEMUs tell of their own exit, whose status is not the system's.
        if stop.startswith("W"):
            raise Closed(self.qemu)
        return stop, was_interrupted

    def _is_anothers(self, trap: re.Match[str], core: int) -> bool:
        """Whether a program has run into a point that was set in another, at the same address."""
        if trap["watch"]:
            hit = self._shown(int(trap["address"], 16), core)
        else:
            hit = _GENERAL.unpack_from(self.registers(core))[-1]
        is_watch, real = bool(trap["watch"]), self._addresses.real
        wanted = {address for kind, address, _ in self._points if (kind > _HARDWARE) == is_watch}
        return hit not in wanted and real(hit) in map(real, wanted)

    def _shown(self, value: int, core: int) -> int:
        thread = self.thread(core) if self._addresses.view_at(value) else None
        return self._addresses.shown(value, thread.chain) if thread else value
