"""Scans a file and explains each hit. The bytes alone decide; symbols only label the report."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from binscan.disassembly import MAX_INSTRUCTION_BYTES, Instruction, instructions_covering
from binscan.elf import ElfFile
from binscan.memory import ExecutableMemory, executable_memories
from binscan.patterns import PATTERN_BYTES, Occurrence, find_forbidden
from binscan.places import Places

MAX_HITS = 10_000


@dataclass(frozen=True)
class Hit:
    name: str  # what the bytes do if execution starts at them
    address: int  # in an object file, the offset within the section
    file_offset: int
    symbol: str | None  # or the section's name, where no symbol covers the bytes
    symbol_offset: int
    instructions: tuple[Instruction, ...]

    def __str__(self) -> str:
        place = f"at {self.symbol}+{self.symbol_offset:#x}" if self.symbol else "outside any symbol"
        position = f"address {self.address:#x}, file offset {self.file_offset:#x}"
        width = max(len(each.code.hex(" ")) for each in self.instructions)
        listing = [
            f"    {each.address:#x}:  {each.code.hex(' '):{width}}  {each.text}"
            for each in self.instructions
        ]
        return "\n".join([f"{self.name} {place} ({position}), in:", *listing])


def scan_file(path: str | os.PathLike[str]) -> list[Hit]:
    """Every forbidden sequence in the file's executable bytes, up to MAX_HITS of them.

    Raises NotElfError if the file cannot be read as x86-64 ELF.
    """
    elf = ElfFile(path)
    places = None  # slow to read, and a clean file has no use for them
    hits: list[Hit] = []
    for memory in executable_memories(elf):
        if occurrences := find_forbidden(memory, MAX_HITS - len(hits)):
            places = places or Places(elf)
            hits += _explain(memory, places, occurrences)
    return hits


def _explain(
    memory: ExecutableMemory, places: Places, occurrences: list[Occurrence]
) -> Iterator[Hit]:
    sections = sorted(memory.sections, key=lambda section: (section.address, section.size))
    # Decoding picks up at the previous hit, so that many hits in one symbol take one pass.
    resume_at: dict[int, int] = {}
    for found in occurrences:
        place = places.enclosing(sections, found.address)
        first = max(found.origin.address, place.address if place else 0)
        start = resume_at.get(first, first)
        end = found.address + PATTERN_BYTES
        code = memory.read(start, end + MAX_INSTRUCTION_BYTES)
        code[found.address - start : end - start] = found.code
        instructions = instructions_covering(bytes(code), start, found.address, end)
        resume_at[first] = instructions[0].address
        yield Hit(
            name=found.name,
            address=found.address,
            file_offset=found.origin.file_offset + found.address - found.origin.address,
            symbol=place.name if place else None,
            symbol_offset=found.address - place.address if place else 0,
            instructions=tuple(instructions),
        )
