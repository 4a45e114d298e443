"""Which files below a folder are built, and which are sources that Janus cannot build."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from composer.errors import JanusError
from composer.paths import cache_dir
from composer.spec.document.table import Table
from composer.spec.problems import quoted

MAX_FOLDER_ENTRIES = 20000

BUILT = (".c", ".s", ".S", ".asm")
_SUFFIXES = {
    "C++": ".cc .cp .cpp .cxx .c++ .cppm .ixx .ii",
    "Objective-C": ".m .mm",
    "Rust": ".rs",
    "Go": ".go",
    "Zig": ".zig",
    "Swift": ".swift",
    "Nim": ".nim",
    "CUDA": ".cu",
    "Ada": ".adb",
    "Pascal": ".pas",
    "Fortran": ".f .for .ftn .f77 .f90 .f95 .f03 .f08",
}
_LANGUAGES = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
# Languages that Janus builds, under another suffix. Keys are in lower case.
_RENAMES = {".c": ".c", ".i": ".c", ".sx": ".S", ".asm": ".asm", ".nasm": ".asm", ".yasm": ".asm"}


def find_sources(folder: Path, suffixes: tuple[str, ...] = BUILT) -> list[Path]:
    """Those with one of the suffixes. Nothing is refused."""
    return sorted(path for path in _files(folder, (), ()) if path.name.endswith(suffixes))


def read_sources(table: Table, libraries: Sequence[Path]) -> tuple[Path, ...]:
    """Those of the folder that holds `table`'s file. Complains of each that cannot be built."""
    folder = table.path.parent
    names = table.list_of("exclude", str)
    patterns = [os.path.normpath(name) for name in names]
    sources = []
    for path in sorted(_files(folder, libraries, patterns)):
        is_link = path.is_dir()
        if path.suffix in BUILT and not is_link:
            sources.append(path)
        elif (
            advice := _link_advice(path, [folder, *libraries]) if is_link else _advice(path.suffix)
        ):
            way_out = f'name it in "exclude" in {table.path.name}'
            table.problems.add(str(path), f"{advice}, or {way_out}")
    for name in names:
        if name.startswith("/") or os.path.normpath(name).split("/")[0] in (".", ".."):
            table.complain("exclude", f"{quoted(name)} is not below this folder", name)
    return tuple(sources)


def _advice(suffix: str) -> str | None:
    if language := _LANGUAGES.get(suffix.lower()):
        return f'Janus does not compile {language}: build an archive elsewhere for "libraries"'
    if built := _RENAMES.get(suffix.lower()):
        return f"Janus builds no {suffix} file: give it the suffix {built} if it is one"
    return None


def _link_advice(link: Path, built: Sequence[Path]) -> str | None:
    """None for a link to a folder of headers, or to one that is built under its own name."""
    target = link.resolve()
    if any(map(target.is_relative_to, built)):
        return None
    if not any(path.suffix in BUILT or _advice(path.suffix) for path in _files(target, built, ())):
        return None
    return 'the sources behind a link to a folder are not built: add that folder to "libraries"'


def _files(folder: Path, skipped: Sequence[Path], patterns: Sequence[str]) -> Iterator[Path]:
    """With links to folders, and without hidden files (editors' droppings) or the cache's."""
    left_out = {*skipped, cache_dir()}

    def is_wanted(path: Path) -> bool:
        if path.name[0] == "." or path in left_out:
            return False
        return not any(fnmatchcase(str(path.relative_to(folder)), each) for each in patterns)

    def refuse(error: OSError) -> None:
        raise JanusError(f"{error.filename}: {error.strerror}")

    entries = 0
    for parent, folders, names in os.walk(folder, onerror=refuse):
        entries += len(folders) + len(names)
        if entries > MAX_FOLDER_ENTRIES:
            raise JanusError(f"{folder}: more than {MAX_FOLDER_ENTRIES} files for one component")
        folders[:] = [name for name in folders if is_wanted(Path(parent, name))]
        yield from filter(is_wanted, (Path(parent, name) for name in names))
        yield from filter(Path.is_symlink, (Path(parent, name) for name in folders))
