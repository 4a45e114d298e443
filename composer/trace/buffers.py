"""The memory that a traced machine records into. It is ours, so it is there after QEMU has gone."""

import heapq
import os
import struct
from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter

from composer.build.traced import Legend
from composer.run.qemu import Machine

# The device's size. Only pages that were written take up the host's memory.
_TOTAL_BYTES = 1 << 30
_TRUSTED_BYTES = 64 << 20
_COMPONENT_BYTES = 32 << 20
_PAGE_TABLES_MIB = 3
_NODE_BYTES_PER_BUFFER = 12 << 10

Record = tuple[int, ...]  # the writer's id, then _RECORD_FIELDS
_RECORD_FIELDS = ("ticks", "value", "thread", "core", "kind")
_RECORD = struct.Struct("<QiHBB")


class Buffers:
    """A component can write anything in its own buffer, so sizes and places are never read back."""

    def __init__(self, legend: Legend) -> None:
        layout = self._layout = legend.layout
        assert tuple(layout.fields["trace_record"]) == _RECORD_FIELDS
        assert layout.sizes["trace_record"] == _RECORD.size
        self.descriptor = os.memfd_create("trace")
        os.ftruncate(self.descriptor, _TOTAL_BYTES)
        self.starts: dict[int, int] = {}
        self.capacities: dict[int, int] = {}

        page, start = layout["PAGE_BYTES"], layout.sizes["trace_directory"]
        left = _TOTAL_BYTES - start - len(legend.trusted) * _TRUSTED_BYTES
        share = left // max(len(legend.names) - len(legend.trusted), 1) // page * page
        table, _ = layout.fields["trace_directory"]["buffer_pages"]
        for id in legend.names:
            size = _TRUSTED_BYTES if id in legend.trusted else min(share, _COMPONENT_BYTES)
            self.starts[id] = start
            self.capacities[id] = (size - layout.sizes["trace_header"]) // _RECORD.size
            header = layout.pack("trace_header", {"count": 0, "capacity": self.capacities[id]})
            os.pwrite(self.descriptor, header, start)
            os.pwrite(self.descriptor, struct.pack("<I", size // page), table + 4 * id)
            start += size

    def close(self) -> None:
        os.close(self.descriptor)

    def attached_to(self, machine: Machine) -> Machine:
        memory = f"id=trace,share=on,size={_TOTAL_BYTES},mem-path=/dev/fd/{self.descriptor}"
        device = f"ivshmem-plain,memdev=trace,addr={self._layout['TRACE_PCI_DEVICE']:#x}"
        arguments = ("-object", f"memory-backend-file,{memory}", "-device", device)
        nodes_mib = _PAGE_TABLES_MIB + (len(self.starts) * _NODE_BYTES_PER_BUFFER >> 20)
        return replace(
            machine,
            memory_mib=machine.memory_mib + nodes_mib,
            extra_arguments=(*machine.extra_arguments, *arguments),
            extra_descriptors=(*machine.extra_descriptors, self.descriptor),
        )

    def clock(self) -> tuple[int, int]:
        """The ticks at boot, and in a second: 0 if the system never came as far as tracing."""
        return (
            self._number("trace_directory", "boot_ticks", 0),
            self._number("trace_directory", "ticks_per_second", 0),
        )

    def lost(self, component: int) -> int:
        return max(self._count(component) - self.capacities[component], 0)

    def last_ticks(self, component: int) -> int:
        return max(map(itemgetter(0), _RECORD.iter_unpack(self._read(component))), default=0)

    def records(self) -> Iterator[Record]:
        """Everyone's, by time. A full buffer ends its component's calls, as a stop would."""
        scheduler, stop = self._layout["SCHEDULER_ID"], self._layout["TRACE_COMPONENT_STOP"]
        ends = sorted(
            (scheduler, self.last_ticks(id), id, 0, 0, stop) for id in self.starts if self.lost(id)
        )
        return heapq.merge(*map(self._sorted, self.starts), ends, key=itemgetter(1))

    def _sorted(self, component: int) -> Iterator[Record]:
        # A thread can be preempted between taking its place and reading the clock.
        fields = sorted(_RECORD.iter_unpack(self._read(component)), key=itemgetter(0))
        # Packed again, so that only one buffer at a time takes the room of Python's objects.
        packed = b"".join(_RECORD.pack(*each) for each in fields if each[-1])
        return ((component, *each) for each in _RECORD.iter_unpack(packed))

    def _read(self, component: int) -> bytes:
        size = min(self._count(component), self.capacities[component]) * _RECORD.size
        first = self.starts[component] + self._layout.sizes["trace_header"]
        return os.pread(self.descriptor, size, first)

    def _count(self, component: int) -> int:
        return self._number("trace_header", "count", self.starts[component])

    def _number(self, structure: str, field: str, start: int) -> int:
        offset, size = self._layout.fields[structure][field]
        return int.from_bytes(os.pread(self.descriptor, size, start + offset), "little")
