"""The kernel's cores, threads and components, read without the system's help."""

import struct
from pathlib import Path

from composer.debug.ram import Ram, Unmapped
from composer.debug.structures import POINTER_BYTES, Declarations, Structure

_COUNT_BYTES = 4


class Kernel:
    def __init__(self, ram: Ram, program: Path) -> None:
        self.ram = ram
        declared = self._declarations = Declarations(
            program, ["kernel/core.h", "kernel/memory/flat.h"]
        )
        layout = self.layout = declared.layout
        self._cores = declared.variable("cores", POINTER_BYTES * layout["MAX_CORES"])
        self._threads = declared.variable("threads", POINTER_BYTES)
        self._components = declared.variable("components", POINTER_BYTES)
        self._ids = declared.variable("ids", layout.sizes["id_counts"])
        self._core_count = declared.variable("core_count", _COUNT_BYTES)
        self._page_table = declared.variable("kernel_page_table", POINTER_BYTES)

    def to_physical(self, address: int) -> int:
        if address >= self.layout["CORE_AREAS"]:
            return self.ram.translate(self._number(self._page_table), address)
        if address >= self.layout["IMAGE_MAP"]:
            return address - self.layout["IMAGE_MAP"]
        return address - self.layout["DIRECT_MAP"]

    def structure(self, kind: str, address: int) -> Structure:
        return Structure(self.ram, self.to_physical, self._declarations, kind, address)

    def cores(self) -> list[Structure]:
        count = min(self._number(self._core_count, _COUNT_BYTES), self.layout["MAX_CORES"])
        return [self.structure("core", each) for each in self._pointers(self._cores, count)]

    def id_count(self, kind: str) -> int:
        """By a field of struct id_counts. It is 0 early in the boot."""
        return self.structure("id_counts", self._ids)[kind]

    def threads(self) -> dict[int, Structure]:
        table = self._number(self._threads)
        pointers = enumerate(self._pointers(table, self.id_count("threads")) if table else ())
        return {id: self.structure("thread", each) for id, each in pointers if each}

    def thread(self, id: int) -> Structure:
        return self._entry("thread", self._threads, id, self.id_count("threads"))

    def component(self, id: int) -> Structure:
        return self._entry("component", self._components, id, self.id_count("components"))

    def flat_pool(self, id: int) -> Structure | None:
        """What a flat component has set aside for its program's pages."""
        try:
            root = self.component(id)["page_table"]
        except Unmapped:
            return None
        flat = self.ram.number(root + self.layout["ROOT_FLAT_ENTRY"] * POINTER_BYTES, POINTER_BYTES)
        if not flat:
            return None
        return self.structure("flat", self.layout["DIRECT_MAP"] + flat).inner("memory", "memory")

    def active_thread(self, core: Structure) -> int:
        """From the SCB: the gates switch threads without the kernel."""
        return core.follow("scb", "scb")["thread"]

    def frames(self, thread: Structure) -> list[Structure]:
        """Its invocation stack, from its home to the active component."""
        dcb = thread.follow("dcb", "dcb")
        count = min(dcb["top"] // self.layout.sizes["frame"] + 1, self.layout["FRAME_COUNT"])
        return [dcb.inner("frames", "frame", depth) for depth in range(count)]

    def chain(self, thread: Structure) -> list[int]:
        """The same as ids of components."""
        return [self.id_of(frame["component"]) for frame in self.frames(thread)]

    def id_of(self, identity: int) -> int:
        return identity % self.layout["MAX_COMPONENTS"]

    def _entry(self, kind: str, pointer: int, index: int, count: int) -> Structure:
        if index >= count or not (table := self._number(pointer)):
            raise Unmapped
        if not (address := self._number(table + index * POINTER_BYTES)):
            raise Unmapped
        return self.structure(kind, address)

    def _pointers(self, table: int, count: int) -> tuple[int, ...]:
        raw = self.ram.read(self.to_physical(table), count * POINTER_BYTES)
        return struct.unpack(f"<{count}Q", raw)

    def _number(self, address: int, size: int = POINTER_BYTES) -> int:
        return self.ram.number(self.to_physical(address), size)
