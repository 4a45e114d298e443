"""The host's end of constructor/update.h: a mailbox in the machine's RAM, and a bell."""

import errno
import socket
import threading
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from composer.build.program import Program, pack_shape
from composer.debug.kernel import Kernel
from composer.debug.ram import PAGE_BYTES, Unmapped
from composer.debug.structures import Declarations
from composer.errors import JanusError
from composer.run.qemu import Machine
from composer.spec.catalog import Catalog

# For the new programs, and for their way in. Every machine has about as much free already.
_SPARE_MIB = 32
_MAILBOX = "update_mailbox"
_PARTS = ("text", "rodata", "data")


def with_room_for_updates(machine: Machine) -> Machine:
    return replace(machine, memory_mib=machine.memory_mib + _SPARE_MIB)


class Bell:
    """The machine's second serial port. A byte either way says only: look at the mailbox."""

    def __init__(self, stack: ExitStack) -> None:
        self.ours, self.qemus = map(stack.enter_context, socket.socketpair())

    def attached_to(self, machine: Machine) -> Machine:
        chardev = f"socket,id=bell,fd={self.qemus.fileno()}"
        arguments = ("-chardev", chardev, "-device", "isa-serial,chardev=bell,index=1")
        machine = replace(machine, boot_options=(*machine.boot_options, "update=qemu"))
        return machine.extended(arguments, self.qemus.fileno())

    def ring(self) -> None:
        """Returns when the constructor has rung back. Raises EOFError if the system ends first."""
        with suppress(OSError):
            self.ours.sendall(b"!")
            if self.ours.recv(1):
                return
        raise EOFError


class Door:
    def __init__(self, kernel: Kernel, bell: Bell, constructor: Path) -> None:
        self._kernel = kernel
        self._bell = bell
        self._turn = threading.Lock()
        declared = Declarations(constructor, ["constructor/update.h"])
        self._layout = declared.layout
        self._mailbox = declared.variable(_MAILBOX, self._layout.sizes[_MAILBOX])

    def load(self, id: int, program: Program, flat: bytes, catalog: Catalog) -> tuple[int, int]:
        """For that component's template. Returns its handle, and its number on the console."""
        functions = [*program.imports.items(), *program.exports.items()]
        staged = flat + b"".join(self._function(catalog, *each) for each in functions)
        status, address = self._ask("UPDATE_STAGE", id, argument=-(-len(staged) // PAGE_BYTES))
        if status == -errno.EFBIG:
            limit = self._layout["MAX_PROGRAM_BYTES"] >> 20
            raise JanusError(f"its code and data take more than the limit of {limit} MiB")
        if status < 0:
            raise JanusError(f"it takes {len(staged) >> 10}K, and the machine has not so much left")
        self._write(address, staged)
        self._set("description", self._description(program, address))
        handle, number = self._ask("UPDATE_LOAD", id)
        if handle < 0:
            raise JanusError(self._get("refusal").partition(b"\0")[0].decode(errors="replace"))
        return handle, number

    def replace(self, id: int, handle: int, patience: float, probation: float) -> tuple[int, bool]:
        """As replacement_run, in seconds, and whether the component has been started."""
        times = {"patience": int(patience * 10**9), "probation": int(probation * 10**9)}
        status, result = self._ask("UPDATE_REPLACE", id, argument=handle, **times)
        return status, bool(result)

    def close(self, id: int, handle: int) -> None:
        self._ask("UPDATE_CLOSE", id, argument=handle)

    def wake(self, id: int, flag: int = 0) -> bool:
        """Of a Linux instance, after setting the word at that offset. False unless it runs."""
        return self._ask("UPDATE_WAKE", id, argument=flag)[0] == 0

    def is_open(self) -> bool:
        try:
            return any(self._get("is_open"))
        except Unmapped:
            return False

    def _function(self, catalog: Catalog, symbol: str, offset: int) -> bytes:
        fields: dict[str, int | bytes] = {
            "offset": offset,
            "signature": catalog.interfaces[catalog.owners[symbol]].signatures[symbol],
            "name": symbol.encode().ljust(self._layout["FUNCTION_NAME_BYTES"], b"\0"),
        }
        return self._layout.pack("described_function", fields)

    def _description(self, program: Program, address: int) -> bytes:
        parts, offset = b"", 0
        for size in (program.pages[part] * PAGE_BYTES for part in _PARTS):
            fields = {"address": address + offset, "offset": offset, "bytes": size}
            parts += self._layout.pack("described_part", fields)
            offset += size
        return self._layout.pack(
            "description",
            {
                "parts": parts,
                "functions": address + offset,
                "import_count": len(program.imports),
                "export_count": len(program.exports),
                "shape": pack_shape(self._layout, program, 0),
                "has_main": program.has_main,
                "template": bytes(self._layout["TEMPLATE_NAME_BYTES"]),
            },
        )

    def _ask(self, request: str, id: int, **numbers: int) -> tuple[int, int]:
        # The request goes last: the constructor may look before the bell rings.
        numbers |= {"component": id, "request": self._layout[request]}
        sizes = {field: size for field, (_, size) in self._layout.fields[_MAILBOX].items()}
        with self._turn:
            for field, number in numbers.items():
                self._set(field, number.to_bytes(sizes[field], "little"))
            self._bell.ring()
            status, result = self._get("status"), self._get("result")
        return int.from_bytes(status, "little", signed=True), int.from_bytes(result, "little")

    def _address(self, field: str) -> int:
        base = self._layout["CONSTRUCTOR_KEY"] << self._layout["KEY_SHIFT"]
        return base + self._mailbox + self._layout.fields[_MAILBOX][field][0]

    def _set(self, field: str, content: bytes) -> None:
        self._write(self._address(field), content)

    def _get(self, field: str) -> bytes:
        pieces = self._pieces(self._address(field), self._layout.fields[_MAILBOX][field][1])
        return b"".join(self._kernel.ram.read(physical, size) for physical, _, size in pieces)

    def _write(self, address: int, content: bytes) -> None:
        for physical, done, size in self._pieces(address, len(content), True):
            self._kernel.ram.write(physical, content[done : done + size])

    def _pieces(self, address: int, size: int, writes: bool = False) -> list[tuple[int, int, int]]:
        """Of the constructor's memory, a page each: physical address, offset and size."""
        table = self._kernel.component(self._layout["CONSTRUCTOR_ID"])["page_table"]
        pieces, done = [], 0
        while done < size:
            piece = min(size - done, PAGE_BYTES - (address + done) % PAGE_BYTES)
            pieces.append((self._kernel.ram.translate(table, address + done, writes), done, piece))
            done += piece
        return pieces
