"""The build step that refuses glibc, and prebuilt code whose `long double` may have 64 bits.

Run as `python -m composer.prebuilt LABEL MUSL_HEADERS ELF STAMP`.

An object that was compiled with -mlong-double-64 need not say so, and its code for that type is its
code for `double`. So this finds where a prebuilt object and the rest of the program exchange a
`long double`, and there asks for a sign that the object has the ordinary one.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from iced_x86 import Decoder, Instruction, MemorySize, Mnemonic, OpKind, Register

from composer import host_libc, toolchain
from composer.inputs import linker_inputs
from composer.long_double_types import Use, external_uses, has_long_double
from composer.progress import REFUSAL
from composer.recipe_paths import ARCHIVE_MAGIC

_FLAG = b"-mlong-double-64"
_RECORDED_FLAGS = re.compile(rb"GNU C[^\0]* -m[^\0]*\0|'-fno-openmp'")
_CONVERSION = re.compile(rb"(?<!%)(?:%%)*%[-+ #'0-9$*.]*L[aefgAEFG]")
_PROTOTYPE = re.compile(r"^(?=.*long double)[\w ]*?(\w+) *\(.*\);$", re.MULTILINE)
_DOUBLE_ARITHMETIC = {
    MemorySize.FLOAT64,
    MemorySize.PACKED128_FLOAT64,
    MemorySize.PACKED256_FLOAT64,
}
_HEADER_BYTES = 60


class _Code:
    """An object file, or the linked program."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        self.content = content
        self.elf: Any = ELFFile(BytesIO(content))

    def sections(self, prefix: str) -> Iterator[Any]:
        return (each for each in self.elf.iter_sections() if each.name.startswith(prefix))

    def instructions(self) -> Iterator[Instruction]:
        for section in self.sections(".text"):
            if section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR:
                yield from Decoder(64, section.data())

    @cached_property
    def is_narrow(self) -> bool:
        return _FLAG in self.content

    @cached_property
    def is_ordinary(self) -> bool:
        """Code that uses the red zone was not built with the flags that went with the other."""
        if self.is_narrow or not any(self.sections(".comment")):
            return False
        return bool(_RECORDED_FLAGS.search(self.content)) or any(
            _is_80_bits(each) or _uses_red_zone(each) for each in self.instructions()
        )

    @cached_property
    def has_doubles(self) -> bool:
        return any(each.memory_size in _DOUBLE_ARITHMETIC for each in self.instructions())

    def has_long_double_format(self) -> bool:
        return bool(_CONVERSION.search(self.content)) and any(
            _CONVERSION.search(section.data()) for section in self.sections(".rodata")
        )


def _is_80_bits(instruction: Instruction) -> bool:
    """On x86-64, compilers load and store x87 registers only for that type."""
    return instruction.mnemonic in (Mnemonic.FLD, Mnemonic.FILD, Mnemonic.FSTP, Mnemonic.FISTP)


def _uses_red_zone(instruction: Instruction) -> bool:
    return (
        instruction.memory_base == Register.RSP
        and instruction.memory_index == Register.NONE
        and instruction.memory_displacement >> 63 == 1
        and instruction.mnemonic != Mnemonic.LEA
        and OpKind.MEMORY in (instruction.op0_kind, instruction.op1_kind)
    )


def _members(path: Path) -> Iterator[tuple[str, bytes]]:
    """An object file is its own only member."""
    content = path.read_bytes()
    if not content.startswith(ARCHIVE_MAGIC):
        yield "", content
        return
    place, long_names = len(ARCHIVE_MAGIC), b""
    while place + _HEADER_BYTES <= len(content):
        name, size = content[place : place + 16].rstrip(), int(content[place + 48 : place + 58])
        body = content[place + _HEADER_BYTES : place + _HEADER_BYTES + size]
        place += _HEADER_BYTES + size + size % 2
        if name == b"//":
            long_names = body
        elif re.fullmatch(rb"/\d+", name):
            name = long_names[int(name[1:]) :].partition(b"\n")[0]
        yield name.removesuffix(b"/").decode(errors="surrogateescape"), body


def _symbols(path: Path) -> dict[str, dict[str, bool]]:
    """For each member, whether it defines each of its global symbols."""
    listing = toolchain.run([toolchain.NM, "-g", "-P", "-A", str(path)]).stdout
    members: dict[str, dict[str, bool]] = defaultdict(dict)
    for line in listing.splitlines():
        if found := re.fullmatch(r"(?:\[(.*)\])?: (\S+) (\w).*", line.removeprefix(str(path))):
            members[found[1] or ""][found[2]] = found[3] not in "Uwv"
    return members


class _Program:
    def __init__(self, path: Path, musl_headers: Path) -> None:
        self._code = _Code("", path.read_bytes())
        self._linked = set(toolchain.run([toolchain.NM, "-j", str(path)]).stdout.split())
        self._musl_headers = musl_headers

    @cached_property
    def _uses(self) -> dict[str, Use]:
        text = "".join(header.read_text() for header in self._musl_headers.glob("*.h"))
        is_stripped = not any(self._code.sections(".debug_info"))
        own = (
            dict.fromkeys(self._linked, Use.UNTYPED)
            if is_stripped
            else external_uses(self._code.elf)
        )
        return own | dict.fromkeys(_PROTOTYPE.findall(text), Use.VALUE)

    @cached_property
    def _computes_in_80_bits(self) -> bool:
        return any(map(_is_80_bits, self._code.instructions()))

    def doubts(self, path: Path) -> Iterator[str]:
        members = [_Code(name, body) for name, body in _members(path) if body[:4] == b"\x7fELF"]
        symbols = _symbols(path) if members else {}
        for member in members:
            own = symbols.get(member.name, {})
            # Link-time optimisation may have inlined all of it.
            is_linked = any(own[name] and name in self._linked for name in own)
            if (is_linked or b".gnu.lto_" in member.content) and (
                doubt := self._doubt(member, own, members)
            ):
                yield f"{path.resolve()}{f'({member.name})' if member.name else ''} {doubt}"

    def _doubt(self, member: _Code, symbols: dict[str, bool], archive: list[_Code]) -> str | None:
        if member.is_ordinary:
            return None
        if member.is_narrow and (b".gnu.lto_" in member.content or has_long_double(member.elf)):
            return "was compiled with -mlong-double-64"
        # That it calls the likes of memcpy says nothing.
        uses = {
            name: use
            for name, defines in symbols.items()
            if (use := self._uses.get(name)) and (defines or use != Use.UNTYPED)
        }
        if member.has_long_double_format():
            uses["a format with %L"] = Use.VALUE
        if not uses:
            return None
        place, use = max(uses.items(), key=lambda each: each[1])
        if use == Use.UNTYPED and not (member.has_doubles and self._computes_in_80_bits):
            return None
        # Another member's sign counts, unless this one may be left over from an earlier build.
        is_suspect = member.is_narrow or (use == Use.VALUE and member.has_doubles)
        if not is_suspect and any(each.is_ordinary for each in archive):
            return None
        verb = "may exchange" if use == Use.UNTYPED else "exchanges"
        return f"{verb} a long double through {place}, and shows no sign of its 80 bits"


def main() -> int:
    label, musl_headers, path, stamp = sys.argv[1:]
    program = _Program(Path(path), Path(musl_headers))
    files = [Path(name) for name in linker_inputs(Path(path))]
    if parts := [file for file in files if host_libc.is_part(file.resolve())]:
        print(f'{REFUSAL}the component "{label}" is refused: {host_libc.refusal(str(parts[0]))}')
        return 1
    prebuilt = [file for file in files if file.is_file() and file.name != "libgcc.a"]
    if doubts := [doubt for file in prebuilt for doubt in program.doubts(file)]:
        advice = "compile it without -mlong-double-64; if it already is, add -g, which records that"
        for line in [f'the component "{label}" is refused:', *doubts[:20], advice]:
            print(REFUSAL + line)
        return 1
    Path(stamp).touch()
    return 0


if __name__ == "__main__":
    sys.exit(main())
