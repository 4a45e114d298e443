"""How a folder is built: its files, and its optional component.toml or library.toml."""

import os
from dataclasses import dataclass
from pathlib import Path

from composer.document import Table, read_document
from composer.errors import JanusError
from composer.paths import SOURCE_ROOT, cache_dir
from composer.problems import Problems, near_miss, quoted
from composer.settings import SETTING_KEYS, Limits, Settings, read_settings
from composer.sources import SERIES

MAX_FOLDER_ENTRIES = 20000

_BUILD_KEYS = ("libraries", "include", "cflags", "ldflags", "libc", "upstream")


@dataclass(frozen=True)
class Upstream:
    package: str
    sources: tuple[str, ...]
    exclude: tuple[str, ...]
    include: tuple[str, ...]
    cflags: tuple[str, ...]
    where: str


@dataclass(frozen=True, eq=False)
class Recipe:
    folder: Path
    sources: tuple[Path, ...]
    libraries: tuple["Recipe", ...]  # with those that they name in turn
    include: tuple[Path, ...]
    cflags: tuple[str, ...]
    ldflags: tuple[str, ...]
    libc: bool
    upstream: Upstream | None
    defaults: Settings
    variant: tuple[str, ...] = ()  # keeps its objects apart from the plain build's


def find_sources(folder: Path, suffixes: tuple[str, ...] = (".c", ".asm")) -> list[Path]:
    """All below `folder`, apart from hidden ones (editors' droppings) and the cache's."""
    found = []
    cache = cache_dir()
    entries = 0
    for parent, folders, names in os.walk(folder):
        entries += len(folders) + len(names)
        if entries > MAX_FOLDER_ENTRIES:
            raise JanusError(f"{folder}: more than {MAX_FOLDER_ENTRIES} files for one component")
        folders[:] = [name for name in folders if name[0] != "." and Path(parent, name) != cache]
        found += [
            Path(parent, name) for name in names if name[0] != "." and name.endswith(suffixes)
        ]
    return sorted(found)


class Recipes:
    """Reads each folder once."""

    def __init__(self, limits: Limits, problems: Problems) -> None:
        self._limits = limits
        self._problems = problems
        self._known: dict[Path, Recipe] = {}
        self._reading: set[Path] = set()

    def component(self, folder: Path) -> Recipe:
        return self._read(folder / "component.toml", _BUILD_KEYS + SETTING_KEYS)

    def library(self, name: str) -> Recipe:
        return self._read(SOURCE_ROOT / "lib" / name / "library.toml", _BUILD_KEYS)

    def _read(self, path: Path, keys: tuple[str, ...]) -> Recipe:
        if path in self._known:
            return self._known[path]
        if path.exists():
            table = read_document(path, self._problems)
        else:
            table = Table({}, self._problems, path, {})
        table.allow(keys)
        self._reading.add(path)
        self._known[path] = Recipe(
            folder=path.parent,
            sources=tuple(find_sources(path.parent)),
            libraries=self._libraries(table),
            include=_include(table),
            cflags=tuple(table.list_of("cflags", str)),
            ldflags=tuple(table.list_of("ldflags", str)),
            libc=table.get("libc", bool) is not False,
            upstream=_upstream(table.table("upstream")),
            defaults=read_settings(table, Settings(), self._limits),
        )
        self._reading.remove(path)
        return self._known[path]

    def _libraries(self, table: Table) -> tuple[Recipe, ...]:
        shipped = {path.parent.name: path for path in SOURCE_ROOT.glob("lib/*/library.toml")}
        found: list[Recipe] = []
        for name in table.list_of("libraries", str):
            if name not in shipped:
                hint = near_miss(name, shipped)
                table.complain("libraries", f"unknown library {quoted(name)}{hint}")
            elif shipped[name] in self._reading:
                table.complain("libraries", f'the library "{name}" needs itself')
            else:
                library = self.library(name)
                found += [library, *library.libraries]
        return tuple(dict.fromkeys(found))


def _include(table: Table) -> tuple[Path, ...]:
    folders = []
    for name in table.list_of("include", str):
        if os.path.isdir(folder := table.path.parent / name):
            folders.append(folder.resolve())
        else:
            table.complain("include", f"there is no folder {quoted(name)} to include")
    return tuple(folders)


def _upstream(table: Table) -> Upstream | None:
    if not table.values:
        return None
    table.allow(["package", "sources", "exclude", "include", "cflags"])
    package = table.require("package", str)
    if package is None:
        return None
    if package not in SERIES:
        table.complain("package", f"unknown package {quoted(package)}{near_miss(package, SERIES)}")
    return Upstream(
        package=package,
        sources=tuple(table.list_of("sources", str)),
        exclude=tuple(table.list_of("exclude", str)),
        include=tuple(table.list_of("include", str)),
        cflags=tuple(table.list_of("cflags", str)),
        where=table.where("sources"),
    )
