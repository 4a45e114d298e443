"""The byte sequences that a component must not hold, and the search for them.

Prefixes come before these bytes and a jump can land after them, so they are ignored. `xrstors`
is absent on purpose: it faults outside ring 0.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from binscan.elf import Extent
from binscan.memory import ExecutableMemory

PATTERN_BYTES = 3

_FORBIDDEN = re.compile(
    rb"""\x0f (?:
        (?P<wrpkru>   \x01 \xef )
      | (?P<xrstor>   \xae [\x28-\x2f\x68-\x6f\xa8-\xaf] )  # /5 on memory; on a register, lfence
      | (?P<wrgsbase> \xae [\xd8-\xdf] )                    # /3 on a register; on memory, stmxcsr
    )""",
    re.VERBOSE,
)
_FIRST_BYTE = 0x0F
_SECOND_BYTES = (0x01, 0xAE)


@dataclass(frozen=True)
class Occurrence:
    name: str
    code: bytes
    address: int
    origin: Extent  # where the first byte comes from


def find_forbidden(memory: ExecutableMemory, limit: int) -> list[Occurrence]:
    """Up to `limit` occurrences, one for each address, in order."""
    found: dict[int, Occurrence] = {}
    searches = [_within(memory, extent) for extent in memory.extents]
    for search in [*searches, _across_joins(memory)]:
        for occurrence in islice(search, limit):
            found.setdefault(occurrence.address, occurrence)
        if len(found) >= limit:
            break
    return [found[address] for address in sorted(found)[:limit]]


def _within(memory: ExecutableMemory, extent: Extent) -> Iterator[Occurrence]:
    # No sequence has 0F after its first byte, so matches cannot overlap.
    for match in _FORBIDDEN.finditer(memory.elf.contents(extent)):
        yield Occurrence(str(match.lastgroup), match[0], extent.address + match.start(), extent)


def _across_joins(memory: ExecutableMemory) -> Iterator[Occurrence]:
    joins = {edge for extent in memory.extents for edge in (extent.address, extent.end)}
    for address in {join - back for join in joins for back in range(1, PATTERN_BYTES)}:
        origin = memory.candidates(address).get(_FIRST_BYTE)
        if origin is None:
            continue
        for second in memory.candidates(address + 1).keys() & _SECOND_BYTES:
            for third in memory.candidates(address + 2):
                if match := _FORBIDDEN.match(bytes([_FIRST_BYTE, second, third])):
                    yield Occurrence(str(match.lastgroup), match[0], address, origin)
