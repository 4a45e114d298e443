"""Reads a program's variables: their places from its symbols, their layouts from its headers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from composer.build.objects import OUR_INCLUDE
from composer.debug.ram import Ram
from composer.errors import JanusError
from composer.host import toolchain
from composer.host.layout import read_layout

POINTER_BYTES = 8


class Declarations:
    """Read at once, since the files may be edited and rebuilt while the system runs."""

    def __init__(self, program: Path, headers: Sequence[str]) -> None:
        self._program = program
        self.layout = read_layout(headers, OUR_INCLUDE)
        listing = toolchain.run([toolchain.NM, "--print-size", "--defined-only", str(program)])
        self._symbols = {
            # Link-time optimisation may add a suffix.
            words[3].partition(".lto_priv")[0]: (int(words[0], 16), int(words[1], 16))
            for line in listing.stdout.splitlines()
            if len(words := line.split()) == 4
        }

    def __contains__(self, name: str) -> bool:
        return name in self._symbols

    def variable(self, name: str, size: int) -> int:
        """Its address. The size is checked, to notice a change of type."""
        address, found = self._symbols.get(name, (0, None))
        if found != size:
            raise JanusError(f"{self._program} has no variable {name} of {size} bytes")
        return address

    def names(self, prefix: str, endings: Sequence[str]) -> dict[int, str]:
        """Enumerators' endings, by their values."""
        return {self.layout[prefix + ending.upper()]: ending for ending in endings}


@dataclass(frozen=True, slots=True)
class Structure:
    """One in the guest's memory. Each field is read when asked for, and may raise Unmapped."""

    ram: Ram
    to_physical: Callable[[int], int]
    declarations: Declarations
    kind: str
    address: int

    def __getitem__(self, field: str) -> int:
        offset, size = self.declarations.layout.fields[self.kind][field]
        return self.ram.number(self.to_physical(self.address + offset), size)

    def place(self, field: str) -> int:
        return self.address + self.declarations.layout.fields[self.kind][field][0]

    def inner(self, field: str, kind: str, index: int = 0) -> "Structure":
        """A field that is a structure, or an element of one that is an array of them."""
        return self._at(kind, self.place(field)).element(index)

    def follow(self, field: str, kind: str) -> "Structure":
        return self._at(kind, self[field])

    def element(self, index: int) -> "Structure":
        return self._at(self.kind, self.address + index * self.declarations.layout.sizes[self.kind])

    def _at(self, kind: str, address: int) -> "Structure":
        return Structure(self.ram, self.to_physical, self.declarations, kind, address)
