"""The build step that refuses glibc, and prebuilt code whose `long double` may have 64 bits.

Run as `python -m composer.build.prebuilt LABEL MUSL_HEADERS ELF STAMP`.

An object that was compiled with -mlong-double-64 need not say so, and its code for that type is its
code for `double`. So wherever a prebuilt object and the rest of the program could exchange a
`long double`, this asks for a sign that the object has the ordinary one.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO
from pathlib import Path

from elftools.elf.elffile import ELFFile

from composer.build.inputs import all_linker_inputs, linker_inputs
from composer.build.long_double.signs import Code
from composer.build.long_double.types import Use, declared_uses
from composer.build.progress import REFUSAL
from composer.host import host_libc, toolchain
from composer.spec.recipe_paths import ARCHIVE_MAGIC

_PROTOTYPE = re.compile(r"^(?=.*long double)[\w ]*?(\w+) *\(.*\);$", re.MULTILINE)
_STANDARD_LIBRARIES = ("libc.a", "libc-wide.a", "libgcc.a")
_THIN_MAGIC = b"!<thin>\n"
_HEADER_BYTES = 60


def _files_behind(path: Path) -> list[Path]:
    """A thin archive only names its members."""
    if not path.is_file():
        return []
    with path.open("rb") as file:
        if file.read(len(_THIN_MAGIC)) != _THIN_MAGIC:
            return [path]
    return list(map(Path, toolchain.run([toolchain.AR, "t", str(path)]).stdout.splitlines()))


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


class _Input:
    """An archive or an object file that the linker read."""

    def __init__(self, path: Path, linked: set[str]) -> None:
        self.path = path
        self.is_standard = path.name in _STANDARD_LIBRARIES
        self._linked = linked

    @cached_property
    def _members(self) -> list[tuple[str, Code]]:
        return [(name, Code(body)) for name, body in _members(self.path) if body[:4] == b"\x7fELF"]

    @cached_property
    def symbols(self) -> dict[str, dict[str, bool]]:
        return _symbols(self.path)

    def linked_members(self) -> Iterator[tuple[str, Code]]:
        for name, code in self._members:
            symbols = self.symbols[name]
            # Link-time optimisation may have inlined all of it.
            if code.is_for_link_time or any(symbols[s] and s in self._linked for s in symbols):
                yield name, code

    @cached_property
    def _is_stripped(self) -> bool:
        return not any(code.names_its_compiler for _, code in self._members)

    def shows_ordinary(self, code: Code) -> bool:
        """Assembly says nothing of the compiler's flags."""
        return (code.names_its_compiler or self._is_stripped) and code.is_ordinary

    @cached_property
    def is_ordinary(self) -> bool:
        is_distributions = host_libc.holds_archives(self.path.resolve().parent)
        return is_distributions or any(self.shows_ordinary(code) for _, code in self._members)

    @cached_property
    def has_long_doubles(self) -> bool:
        members = self.linked_members()
        return not self.is_standard and any(code.has_long_doubles for _, code in members)


class _Program:
    def __init__(self, path: Path, musl_headers: Path) -> None:
        self._path = path
        self._musl_headers = musl_headers
        linked = set(toolchain.run([toolchain.NM, "-j", str(path)]).stdout.split())
        outside = set(linker_inputs(path))
        inputs = {
            file: (_Input(file, linked), name in outside)
            for name in all_linker_inputs(path)
            for file in _files_behind(Path(name))
        }
        self._inputs = [each for each, _ in inputs.values()]
        self._own = {each for each, is_outside in inputs.values() if not is_outside}

    def doubts(self) -> Iterator[str]:
        for archive in self._inputs:
            if archive in self._own or archive.is_standard:
                continue
            for name, code in archive.linked_members():
                if doubt := self._doubt(archive, code, archive.symbols[name]):
                    yield f"{archive.path.resolve()}{f'({name})' if name else ''} {doubt}"

    def _doubt(self, archive: _Input, code: Code, symbols: dict[str, bool]) -> str | None:
        if archive.shows_ordinary(code):
            return None
        if code.is_narrow and (code.is_for_link_time or code.declares_long_double()):
            return "was compiled with -mlong-double-64"
        # The archive's sign counts, unless this member may be left over from an earlier build.
        is_vouched_for = not code.is_narrow and archive.is_ordinary
        if is_vouched_for and not code.has_doubles:
            return None
        uses = {name: self._use(archive, name) for name in symbols}
        if code.has_long_double_format():
            uses["a format with %L"] = Use.VALUE
        for place, use in sorted(uses.items(), key=lambda each: -each[1]):
            if use < (Use.VALUE if is_vouched_for else Use.UNTYPED):
                break
            if use > Use.UNTYPED or self._others_have_one(archive, place):
                verb = "exchanges" if use > Use.UNTYPED else "may exchange"
                return f"{verb} a long double through {place}, and shows no sign of its 80 bits"
        return None

    def _use(self, archive: _Input, symbol: str) -> Use:
        others = self._users[symbol] - {archive}
        if others and symbol in self._standard_functions:
            return Use.VALUE
        # That it calls the likes of memcpy says nothing.
        if (
            symbol == "_GLOBAL_OFFSET_TABLE_"
            or not others
            or any(each.is_standard for each in others)
        ):
            return Use.NONE
        return self._declared.get(symbol, Use.UNTYPED)

    def _others_have_one(self, archive: _Input, symbol: str) -> bool:
        """The component's own files count as one."""
        others = self._users[symbol] - {archive}
        if others & self._own:
            others |= self._own
        return any(each.has_long_doubles for each in others)

    @cached_property
    def _standard_functions(self) -> set[str]:
        """Those that take or return a `long double`."""
        headers = self._musl_headers.glob("*.h")
        return {name for header in headers for name in _PROTOTYPE.findall(header.read_text())}

    @cached_property
    def _users(self) -> dict[str, set[_Input]]:
        """By symbol, the inputs that name it. A standard library must define it."""
        users = defaultdict(set)
        for each in self._inputs:
            for symbols in each.symbols.values():
                for symbol, defines in symbols.items():
                    if defines or not each.is_standard:
                        users[symbol].add(each)
        return users

    @cached_property
    def _declared(self) -> dict[str, Use]:
        return declared_uses(ELFFile(BytesIO(self._path.read_bytes())))


def main() -> int:
    label, musl_headers, path, stamp = sys.argv[1:]
    files = [Path(name) for name in linker_inputs(Path(path))]
    if parts := [file for file in files if host_libc.is_part(file.resolve())]:
        print(f'{REFUSAL}the component "{label}" is refused: {host_libc.refusal(str(parts[0]))}')
        return 1
    if doubts := list(_Program(Path(path), Path(musl_headers)).doubts()):
        advice = "compile it without -mlong-double-64; if it already is, add -g, which records that"
        for line in [f'the component "{label}" is refused:', *doubts[:20], advice]:
            print(REFUSAL + line)
        return 1
    Path(stamp).touch()
    return 0


if __name__ == "__main__":
    sys.exit(main())
