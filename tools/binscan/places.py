"""Names an address by the symbol or section that it lies in."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import TypeVar

from binscan.elf import ElfFile, Section, Symbol

_Placed = TypeVar("_Placed", Symbol, Section)
_address_of = attrgetter("address")


class Places:
    def __init__(self, elf: ElfFile) -> None:
        self._sized: defaultdict[int, list[Symbol]] = defaultdict(list)
        self._labels: defaultdict[int, list[Symbol]] = defaultdict(list)
        for symbol in sorted(elf.symbols(), key=_address_of):
            (self._sized if symbol.size else self._labels)[symbol.section_index].append(symbol)

    def enclosing(self, sections: Sequence[Section], address: int) -> Symbol | Section | None:
        """The function or object at the address, else the label before it, else its section.

        `sections` are in the order of their addresses.
        """
        section = _last_before(sections, address)
        if section is None or not section.holds(address):
            return None
        sized = _last_before(self._sized[section.index], address)
        if sized and address < sized.address + sized.size:
            return sized
        label = _last_before(self._labels[section.index], address)
        # A label's reach ends at the next function; what follows that function is nobody's.
        if label and label.address >= (sized or section).address:
            return label
        return section


def _last_before(items: Sequence[_Placed], address: int) -> _Placed | None:
    position = bisect_right(items, address, key=_address_of)
    return items[position - 1] if position else None
