"""Sorts counted instructions into programs and functions."""

from bisect import bisect_right
from collections import Counter
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

from binscan.disassembly import instructions_covering
from composer.host.layout import system_layout
from composer.image.assemble import BuiltSystem

Counts = Counter[tuple[int, bytes]]  # (address, the instruction's bytes) -> times run

_LEAST_SHARE = 0.05  # of the operations: what runs less often is set-up
_CLUES = 8  # a page's instructions that must match a program's for it to be that program's


class _Program:
    def __init__(self, name: str, path: Path) -> None:
        self.name = name
        with path.open("rb") as file:
            elf: Any = ELFFile(file)
            self._segments = [(each["p_vaddr"], each.data()) for each in elf.iter_segments()]
            self._symbols = sorted(
                (symbol["st_value"], symbol.name)
                for symbol in elf.get_section_by_name(".symtab").iter_symbols()
                if symbol["st_info"]["type"] == "STT_FUNC"
                or (symbol.name.isidentifier() and symbol["st_shndx"] != "SHN_ABS")
            )

    def holds(self, address: int, code: bytes) -> bool:
        return any(
            address >= start and data.startswith(code, address - start)
            for start, data in self._segments
        )

    def function(self, address: int) -> str:
        return str(self._symbols[bisect_right(self._symbols, (address, "~")) - 1][1])


def report(counts: Counts, built: BuiltSystem, operations: int, *, listing: bool = False) -> str:
    """Instructions for one operation. A `rep` instruction counts once for each repeat."""
    often = {key: count for key, count in counts.items() if count >= operations * _LEAST_SHARE}
    places = _places(sorted(often), built)
    often = {key: often[key] for key in places}
    by_program: Counter[str] = Counter()
    by_function: Counter[tuple[str, str]] = Counter()
    for key, count in often.items():
        by_program[places[key][0]] += count
        by_function[places[key]] += count
    lines = [f"{by_program.total() / operations:8.1f}  in all"]
    for program, total in by_program.most_common():
        lines.append(f"{total / operations:8.1f}  {program}")
        for place, count in by_function.most_common():
            if place[0] != program:
                continue
            lines.append(f"{count / operations:16.1f}  {place[1]}")
            for address, code in sorted(key for key in often if listing and places[key] == place):
                text = instructions_covering(code, address, address, address + 1)[0].text
                lines.append(f"{often[address, code] / operations:24.2f}  {address:x}  {text}")
    return "\n".join(lines)


def _places(
    instructions: list[tuple[int, bytes]], built: BuiltSystem
) -> dict[tuple[int, bytes], tuple[str, str]]:
    """Keys and addresses are reused, so an instruction's bytes tell whose it is."""
    layout = system_layout()
    kernel = _Program("kernel", built.kernel)
    names = {path: name for name, path in reversed(built.programs.items())}
    programs = [_Program(name, path) for path, name in names.items()]
    places = {}
    latest = programs[0]
    for index, (address, code) in enumerate(instructions):
        key, offset = divmod(address, 1 << layout["KEY_SHIFT"])
        if kernel.holds(address, code):
            places[address, code] = (kernel.name, kernel.function(address))
        elif key == 0:
            # The rest of these addresses is the firmware's.
            if 0 <= address - layout["GATES_ADDRESS"] < layout["PAGE_BYTES"]:
                places[address, code] = ("gates", "gates")
        else:
            near = instructions[index : index + _CLUES]
            latest = max(
                (latest, *programs),
                key=lambda program: (
                    program.holds(offset, code),
                    sum(program.holds(at - address + offset, text) for at, text in near),
                ),
            )
            places[address, code] = (latest.name, latest.function(offset))
    return places
