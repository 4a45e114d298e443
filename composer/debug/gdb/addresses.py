"""Gives gdb one address space, in which each program has addresses of its own.

Split siblings reuse addresses, and so do the constructor and the scheduler. The first program at a
key keeps its real addresses. Each further one is shown with a tag above them: in its symbols, in
registers, and in the pointers that its memory holds.
"""

import struct
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from composer.debug.kernel import Kernel
from composer.debug.ram import PAGE_BYTES, Unmapped
from composer.plan.system import System
from composer.spec.entries import CONSTRUCTOR

_TAG_SHIFT = 47  # above the lower half, which the keys fill
_UPPER_HALF = (1 << 64) - (1 << _TAG_SHIFT)
_WORD_BYTES = 8


@dataclass(frozen=True)
class View:
    """One program of one entry of the spec, at one key. Its replicas there share it."""

    name: str
    program: Path
    base: int  # as gdb sees it
    ids: list[int] = field(default_factory=list)


class Addresses:
    """A `chain` is a thread's components. It says which replica an address means."""

    def __init__(self, kernel: Kernel, system: System, programs: Mapping[str, Path]) -> None:
        self._kernel = kernel
        self._key_shift = kernel.layout["KEY_SHIFT"]
        self.names = {id: name for name, id in system.ids().items()}
        self._system = system
        self.views: dict[int, View] = {}
        self.follow(programs)

    def follow(self, programs: Mapping[str, Path]) -> None:
        """A view keeps its base for as long as some component runs its program."""
        members: dict[tuple[str, int, Path], list[int]] = {}
        for id, name in sorted(self.names.items(), key=lambda pair: pair[1] == CONSTRUCTOR):
            if name in programs:
                entry, key = (
                    self._system.components[name].entry,
                    self._system.placement.key_of[name],
                )
                members.setdefault((entry, key, programs[name]), []).append(id)
        before = {
            (view.name, self._key_of(base), view.program): base for base, view in self.views.items()
        }
        bases = {group: before[group] for group in members if group in before}
        taken, next_tag = set(bases.values()), Counter[int]()
        for group in (group for group in members if group not in before):
            key = group[1]
            while (base := next_tag[key] << _TAG_SHIFT | key << self._key_shift) in taken:
                next_tag[key] += 1
            taken.add(bases.setdefault(group, base))
        views = [View(group[0], group[2], bases[group], ids) for group, ids in members.items()]
        self._by_id = {id: view for view in views for id in view.ids}
        self.views = {view.base: view for view in views}

    def _key_of(self, base: int) -> int:
        return _untagged(base) >> self._key_shift

    def view_at(self, shown: int) -> View | None:
        return self.views.get(shown >> self._key_shift << self._key_shift)

    def is_kernels(self, shown: int) -> bool:
        return shown >= _UPPER_HALF and not self.view_at(shown)

    def real(self, shown: int) -> int:
        return _untagged(shown) if self.view_at(shown) else shown

    def shown(self, value: int, chain: Sequence[int]) -> int:
        """A number counts as a pointer if it names memory of the last component at its key."""
        for id in reversed(chain):
            view = self._by_id.get(id)
            if view and value >> self._key_shift == _untagged(view.base) >> self._key_shift:
                with suppress(Unmapped):
                    if view.base >> _TAG_SHIFT:
                        self._physical(id, value)
                    return view.base | value
                break
        return value

    def read(self, shown: int, size: int, chain: Sequence[int]) -> bytes:
        owner, lead = self._owner(shown, chain), shown % _WORD_BYTES
        whole = lead + size + -(lead + size) % _WORD_BYTES
        pieces = self._pieces(owner, _untagged(shown) - lead, whole)
        content = b"".join(self._kernel.ram.read(*piece) for piece in pieces)
        if shown >> _TAG_SHIFT:
            content = _each_word(content, lambda word: self.shown(word, [owner]))
        return content[lead : lead + size]

    def word(self, shown: int, chain: Sequence[int]) -> int:
        return int.from_bytes(self.read(shown, _WORD_BYTES, chain), "little")

    def write(self, shown: int, content: bytes, chain: Sequence[int]) -> None:
        view = self.view_at(shown)
        if view and not shown % _WORD_BYTES and not len(content) % _WORD_BYTES:
            content = _each_word(content, lambda w: self.real(w) if self.view_at(w) is view else w)
        pieces = self._pieces(self._owner(shown, chain), _untagged(shown), len(content), True)
        for physical, size in list(pieces):
            self._kernel.ram.write(physical, content[:size])
            content = content[size:]

    def _owner(self, shown: int, chain: Sequence[int]) -> int:
        if view := self.view_at(shown):
            return next((id for id in reversed(chain) if id in view.ids), view.ids[0])
        # A Linux program's, a created component's, or the gates'.
        for id in reversed(chain) if shown == _untagged(shown) else ():
            with suppress(Unmapped):
                self._physical(id, shown)
                return id
        raise Unmapped

    def _physical(self, id: int, address: int, writes: bool = False) -> int:
        table = self._kernel.component(id)["page_table"]
        return self._kernel.ram.translate(table, address, writes)

    def _pieces(
        self, id: int, address: int, size: int, writes: bool = False
    ) -> Iterator[tuple[int, int]]:
        end = address + size
        while address < end:
            piece = min(end - address, PAGE_BYTES - address % PAGE_BYTES)
            yield self._physical(id, address, writes), piece
            address += piece


def _untagged(address: int) -> int:
    return address % (1 << _TAG_SHIFT)


def _each_word(content: bytes, change: Callable[[int], int]) -> bytes:
    words = struct.Struct(f"<{len(content) // _WORD_BYTES}Q")
    return words.pack(*map(change, words.unpack(content)))
