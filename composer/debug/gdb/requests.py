"""Answers gdb. QEMU knows only cores and the loaded page table; this adds threads and components.

gdb's first threads are the cores. Each Janus thread that is not on one follows, read-only.
"""

import re
from collections.abc import Callable
from contextlib import suppress

from composer.debug.gdb.addresses import Addresses
from composer.debug.gdb.machine import FIRST_WAITING, Machine
from composer.debug.gdb.packets import Link
from composer.debug.gdb.threads import REGISTERS, Registers, Thread
from composer.debug.kernel import Kernel
from composer.debug.ram import Unmapped

_ERROR = "E0e"
_FEATURES = "PacketSize=1000;qXfer:features:read+;vContSupported+"
_LONGEST_READ = 0x1000
# Without this register gdb does not treat the programs as Linux's.
_AS_LINUX = '<feature name="org.gnu.gdb.i386.linux"><reg name="orig_rax" bitsize="64"/></feature>'


class Requests:
    def __init__(
        self,
        gdb: Link,
        machine: Machine,
        cores: int,
        kernel: Kernel,
        addresses: Addresses,
    ) -> None:
        self._gdb = gdb
        self._machine = machine
        self._cores = range(1, cores + 1)
        self._kernel = kernel
        self._addresses = addresses
        self._selected = 1
        self._waiting: dict[int, Registers] | None = None  # by gdb's id, until the machine runs
        # All else is unsupported, QEMU's monitor included: that can run commands on the host.
        self._handlers: dict[str, Callable[..., str]] = {
            r"qSupported.*": lambda: _FEATURES,
            r"(qXfer:features:read:target\.xml:0,.*)": self._describe_cpu,
            r"(qXfer:features:read:.*|vCont\?)": machine.qemu.ask,
            r"qAttached": lambda: "1",
            r"\?": lambda: "T05thread:1;",
            r"qC": lambda: f"QC{self._selected:x}",
            r"qfThreadInfo": lambda: "m" + ",".join(f"{id:x}" for id in self._ids()),
            r"qsThreadInfo": lambda: "l",
            r"qThreadExtraInfo,(\w+)": self._describe,
            r"T(\w+)": lambda id: "OK" if int(id, 16) in self._ids() else _ERROR,
            r"H([gc])(-?\w+)": self._select,
            r"g": self._read_registers,
            r"P(\w+)=(\w+)": self._write_register,
            r"m(\w+),(\w+)": self._read,
            r"M(\w+),\w+:(\w*)": self._write,
            r"([Zz])([0-4]),(\w+),(\w+)": self._set_point,
            r"(vCont;.*)": self._run,
        }

    def answer(self, packet: str) -> str:
        for pattern, handler in self._handlers.items():
            if found := re.fullmatch(pattern, packet, re.ASCII):
                with suppress(Unmapped, ValueError, KeyError):
                    return handler(*found.groups())
                return _ERROR
        return ""

    def _describe_cpu(self, packet: str) -> str:
        return self._machine.qemu.ask(packet).replace("</target>", f"{_AS_LINUX}</target>")

    def _ids(self) -> list[int]:
        return [*self._cores, *self._waiting_threads()]

    def _waiting_threads(self) -> dict[int, Registers]:
        if self._waiting is None:
            self._waiting, kernel = {}, self._kernel
            for id, each in kernel.threads().items():
                with suppress(Unmapped):
                    if kernel.active_thread(each.follow("core", "core")) != id and (
                        registers := Thread(kernel, self._addresses, id).saved_registers()
                    ):
                        self._waiting[FIRST_WAITING + id] = registers
        return self._waiting

    def _chain(self) -> list[int]:
        thread = self._machine.thread(self._selected)
        return thread.chain if thread else []

    def _describe(self, text: str) -> str:
        id = int(text, 16)
        place = f"core {id - 1}" if id in self._cores else "waiting"
        return f"{place}, {self._machine.thread(id) or 'booting'}".encode().hex()

    def _select(self, purpose: str, id: str) -> str:
        if purpose == "g" and int(id, 16) > 0:
            self._selected = int(id, 16)
        return "OK"

    def _read_registers(self) -> str:
        if self._selected in self._cores:
            return self._machine.registers(self._selected).hex()
        saved = self._waiting_threads()[self._selected]
        known = (
            saved[name].to_bytes(8, "little").hex() if name in saved else "" for name in REGISTERS
        )
        text = "".join(each.ljust(16, "x") for each in known)
        return text.ljust(2 * len(self._machine.registers(1)), "x")

    def _write_register(self, number: str, value: str) -> str:
        if int(number, 16) < len(REGISTERS):
            real = self._addresses.real(int.from_bytes(bytes.fromhex(value), "little"))
            value = real.to_bytes(8, "little").hex()
        return self._ask_core(f"P{number}={value}") if self._selected in self._cores else _ERROR

    def _read(self, address: str, size: str) -> str:
        start, count = int(address, 16), min(int(size, 16), _LONGEST_READ)
        if self._addresses.view_at(start):
            return self._addresses.read(start, count, self._chain()).hex()
        return self._ask_core(f"m{address},{size}")

    def _write(self, address: str, content: str) -> str:
        # QEMU would not mark a component's page as written: see Ram.translate.
        if self._addresses.is_kernels(int(address, 16)):
            return self._ask_core(f"M{address},{len(content) // 2:x}:{content}")
        self._addresses.write(int(address, 16), bytes.fromhex(content), self._chain())
        return "OK"

    def _ask_core(self, packet: str) -> str:
        self._machine.qemu.ask(f"Hg{self._selected if self._selected in self._cores else 1:x}")
        return self._machine.qemu.ask(packet)

    def _set_point(self, letter: str, *numbers: str) -> str:
        return self._machine.set_point(letter == "Z", *(int(each, 16) for each in numbers))

    def _run(self, request: str) -> str:
        if any(int(id, 16) not in self._cores for id in re.findall(r":(\w+)", request)):
            self._gdb.send("O" + b"Only a thread that is on a core can be stepped.\n".hex())
            stop = "T00thread:1;"
        else:
            self._waiting = None
            stop = self._machine.run(request, self._gdb)
        if core := re.search(r"thread:(\w+);", stop):
            self._selected = int(core[1], 16)
        return stop
