"""How a folder is built: its files, and its optional component.toml or library.toml."""

import os
from dataclasses import dataclass
from pathlib import Path

from composer.errors import JanusError
from composer.host import host_libc
from composer.host.sources import SERIES
from composer.paths import SOURCE_ROOT
from composer.spec.document.table import Table, read_document
from composer.spec.problems import Problems, near_miss, near_path, quoted
from composer.spec.recipe_paths import is_archive, is_path, read_flags, read_include
from composer.spec.settings import SETTING_KEYS, Limits, Settings, read_settings
from composer.spec.source_files import read_sources

MAX_LIBRARY_DEPTH = 64

_LIBRARY_FILE = "library.toml"
_BUILD_KEYS = ("libraries", "include", "cflags", "ldflags", "exclude", "libc", "upstream")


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
    archives: tuple[Path, ...] = ()  # prebuilt ones, with those of its libraries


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
        return self._read(SOURCE_ROOT / "lib" / name / _LIBRARY_FILE, _BUILD_KEYS)

    def _read(self, path: Path, keys: tuple[str, ...], include: tuple[Path, ...] = ()) -> Recipe:
        """`include` is the default for that key."""
        if path in self._known:
            return self._known[path]
        if path.exists():
            table = read_document(path, self._problems)
        else:
            table = Table({}, self._problems, path, {})
        table.allow(keys)
        self._reading.add(path)
        try:
            libraries, archives = self._libraries(table)
        finally:
            self._reading.remove(path)
        self._known[path] = Recipe(
            folder=path.parent,
            sources=read_sources(table, [each.folder for each in libraries]),
            libraries=libraries,
            archives=archives,
            include=read_include(table) if "include" in table.values else include,
            cflags=read_flags(table, "cflags"),
            ldflags=read_flags(table, "ldflags"),
            libc=table.get("libc", bool) is not False,
            upstream=_upstream(table.table("upstream")),
            defaults=read_settings(table, Settings(), self._limits),
        )
        return self._known[path]

    def _libraries(self, table: Table) -> tuple[tuple[Recipe, ...], tuple[Path, ...]]:
        libraries: list[Recipe] = []
        archives: list[Path] = []
        for name in table.set_of("libraries", str):
            try:
                place = _find_library(name, table.path.parent)
                if place / _LIBRARY_FILE in self._reading:
                    raise JanusError(f"the library {quoted(name)} needs itself")
                if len(self._reading) > MAX_LIBRARY_DEPTH:
                    raise JanusError(
                        f"libraries need each other more than {MAX_LIBRARY_DEPTH} deep"
                    )
            except JanusError as error:
                table.complain("libraries", str(error), name)
                continue
            if place.is_file():
                archives.append(place)
            else:
                library = self._read(place / _LIBRARY_FILE, _BUILD_KEYS, (place,))
                libraries += [library, *library.libraries]
                archives += library.archives
        return tuple(dict.fromkeys(libraries)), tuple(dict.fromkeys(archives))


def _find_library(name: str, beside: Path) -> Path:
    """A folder of sources, or an archive."""
    place = beside / name
    if not is_path(name):
        shipped = {path.parent.name: path for path in SOURCE_ROOT.glob(f"lib/*/{_LIBRARY_FILE}")}
        if name in shipped:
            return shipped[name].parent
        public = [
            each for each in shipped if not shipped[each].read_text().startswith("# Internal")
        ]
        is_local = name and os.path.exists(place)
        hint = (
            f"; for your own write {quoted('./' + name)}" if is_local else near_miss(name, public)
        )
        raise JanusError(f"unknown library {quoted(name)}{hint}")
    if not os.path.exists(place):
        raise JanusError(f"unknown library {quoted(name)}: no such path{near_path(name, beside)}")
    if host_libc.is_part(place.resolve()):
        raise JanusError(host_libc.refusal(name))
    if not place.is_dir() and not (place.is_file() and is_archive(place)):
        raise JanusError(f"{quoted(name)} is neither a folder nor a static archive (.a)")
    return place.resolve()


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
