"""A machine's RAM, as a file without a name that only this process and its QEMU hold."""

import mmap
import os
import struct
from collections.abc import Iterable

from composer.run.qemu import Machine

PAGE_BYTES = 4096

# QEMU's q35 keeps up to 2.75 GiB whole. Of more, all past 2 GiB lies from 4 GiB on.
_SPLIT_FROM_BYTES = 0xB0000000
_LOWER_BYTES = 2 << 30
_UPPER_START = 4 << 30

# x86-64's four-level page tables.
_PRESENT = 1 << 0
_USER = 1 << 2
_ACCESSED = 1 << 5
_LARGE = 1 << 7
_FRAME = 0x000FFFFFFFFFF000
_LEVEL_SHIFTS = (39, 30, 21, 12)
_USER_END = 1 << 47
_NODE = struct.Struct("<512Q")
_ODD_BYTES = bytes(range(1, 256, 2))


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

    def translate_for_user(self, page_table: int, address: int) -> int:
        """For an address that a component has chosen: only if it could read there itself."""
        entry = self._leaf(page_table, address)
        if ~entry & (_PRESENT | _USER):
            raise Unmapped
        return entry & _FRAME | address % PAGE_BYTES

    def frame_at(self, page_table: int, address: int) -> int:
        """Even if it allows nothing."""
        if not (frame := self._leaf(page_table, address) & _FRAME):
            raise Unmapped
        return frame

    def count_user_pages(self, page_table: int, but_for: range) -> int:
        """That range must be of whole entries of the root."""

        def below(entries: Iterable[int]) -> set[int]:
            return {each & _FRAME for each in entries if each & (_PRESENT | _LARGE) == _PRESENT}

        root = _NODE.unpack(self.read(page_table, PAGE_BYTES))
        starts = range(0, _USER_END, 1 << _LEVEL_SHIFTS[0])
        nodes = below(each for each, at in zip(root, starts, strict=False) if at not in but_for)
        for _ in _LEVEL_SHIFTS[1:-1]:
            nodes = below(each for at in nodes for each in _NODE.unpack(self.read(at, PAGE_BYTES)))
        low_bytes = b"".join(self.read(at, PAGE_BYTES)[::8] for at in nodes)
        return len(low_bytes) - len(low_bytes.translate(None, _ODD_BYTES))

    def _leaf(self, page_table: int, address: int) -> int:
        if not 0 <= address < _USER_END:
            raise Unmapped
        entry = page_table | _PRESENT
        for shift in _LEVEL_SHIFTS:
            if entry & (_PRESENT | _LARGE) != _PRESENT:
                raise Unmapped
            entry = self.number((entry & _FRAME) + (address >> shift) % 512 * 8, 8)
        return entry

    def _offset(self, physical: int, size: int) -> int:
        if physical >= 0 and physical + size <= self._lower:
            return physical
        offset = physical - _UPPER_START + self._lower
        if physical < _UPPER_START or offset + size > self._size:
            raise Unmapped
        return offset
