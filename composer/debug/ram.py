"""A machine's RAM, as a file without a name that only this process and its QEMU hold."""

import mmap
import os

from composer.run.qemu import Machine

PAGE_BYTES = 4096

# QEMU's q35 keeps up to 2.75 GiB whole. Of more, all past 2 GiB lies from 4 GiB on.
_SPLIT_FROM_BYTES = 0xB0000000
_LOWER_BYTES = 2 << 30
_UPPER_START = 4 << 30

# x86-64's four-level page tables.
_PRESENT = 1 << 0
_ACCESSED = 1 << 5
_LARGE = 1 << 7
_FRAME = 0x000FFFFFFFFFF000
_LEVEL_SHIFTS = (39, 30, 21, 12)


class Unmapped(Exception):
    """No RAM is there. The system runs on while it is read, so any pointer may have gone stale."""


class Ram:
    def __init__(self, mib: int) -> None:
        self._size = mib << 20
        self._lower = _LOWER_BYTES if self._size >= _SPLIT_FROM_BYTES else self._size
        self._descriptor = os.memfd_create("ram")
        os.ftruncate(self._descriptor, self._size)
        self._bytes = mmap.mmap(self._descriptor, self._size)

    def close(self) -> None:
        self._bytes.close()
        os.close(self._descriptor)

    def attached_to(self, machine: Machine) -> Machine:
        assert machine.memory_mib << 20 == self._size
        memory = f"id=ram,share=on,size={self._size},mem-path=/dev/fd/{self._descriptor}"
        arguments = ("-object", f"memory-backend-file,{memory}", "-machine", "memory-backend=ram")
        return machine.extended(arguments, self._descriptor)

    def read(self, physical: int, size: int) -> bytes:
        start = self._offset(physical, size)
        return self._bytes[start : start + size]

    def number(self, physical: int, size: int) -> int:
        return int.from_bytes(self.read(physical, size), "little")

    def write(self, physical: int, content: bytes) -> None:
        start = self._offset(physical, len(content))
        self._bytes[start : start + len(content)] = content

    def translate(self, page_table: int, address: int, is_for_write: bool = False) -> int:
        """A write must leave a CPU's mark, or the kernel reuses the page without zeroing it."""
        node = page_table
        for shift in _LEVEL_SHIFTS:
            place = node + (address >> shift) % 512 * 8
            entry = self.number(place, 8)
            if not entry & _PRESENT:
                raise Unmapped
            node = entry & _FRAME
            if entry & _LARGE:
                break
        if is_for_write and not entry & _ACCESSED:
            self.write(place, bytes([entry & 0xFF | _ACCESSED]))
        return node + address % (1 << shift)

    def _offset(self, physical: int, size: int) -> int:
        if physical >= 0 and physical + size <= self._lower:
            return physical
        offset = physical - _UPPER_START + self._lower
        if physical < _UPPER_START or offset + size > self._size:
            raise Unmapped
        return offset
