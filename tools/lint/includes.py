"""Includes point one way: between the parts, between a part's folders, and between some files."""

import graphlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

_PARTS = ("gates", "kernel", "lib", "constructor", "components", "examples")
_OURS = tuple(f"{folder}/" for folder in (*_PARTS, "bench", "tests"))
_ABI = ("gates/convention.h", "kernel/abi/")
# What a folder may include besides its own files. The longest match counts.
_MAY_INCLUDE = {
    "gates/": (),
    "kernel/": ("gates/", "lib/firmware/", "lib/freestanding/"),
    "kernel/abi/": ("gates/convention.h",),
    "lib/": _ABI,
    "constructor/": (*_ABI, "lib/"),
    "components/": (*_ABI, "lib/"),
    "components/l4ipc/": (*_ABI, "lib/", "components/sched/"),  # it is linked into the scheduler
    "examples/": (),
}
# A file may include those of its folder's rank and below. The part's own folder is above them all.
_RANKS = {
    "constructor/": {"state": 0, "memory": 1, "platform": 2, "programs": 2, "build": 3},
    "components/memcached/": {
        "port": 0,
        "state": 1,
        "store": 2,
        "connections": 3,
        "stats": 4,
        "wrapped": 4,
    },
    "components/nicmgr/net/": {"wire": 0, "state": 1, "arp": 2, "dhcp": 3},
    "components/sched/": {"state": 0, "policies": 0, "waits": 1, "core": 2, "calls": 3},
}
# A source and the header of its name count as one file.
_WITHOUT_CIRCLES = (
    "components/nicmgr/net/",
    "components/sched/",
)

_SUFFIXES = (".c", ".h", ".asm", ".inc")
_INCLUDE = re.compile(r'(?m)^[ \t]*[#%][ \t]*include[ \t]*["<]([^">]*)[">]')


def check_includes(root: Path) -> list[str]:
    """One line for each finding."""
    includes = {
        str(path.relative_to(root)): list(_included(root, path))
        for part in _PARTS
        for path in sorted((root / part).rglob("*"))
        if path.suffix in _SUFFIXES
    }
    findings = [
        f"{name}: error: includes {target}, but {why}"
        for name, targets in includes.items()
        for target in targets
        if (why := _wrong_part(name, target) or _wrong_rank(name, target))
    ]
    return [*findings, *_unranked(includes), *_circles(includes)]


def _included(root: Path, path: Path) -> Iterator[str]:
    """Our own files, by their paths from the root."""
    for target in _INCLUDE.findall(path.read_text(encoding="utf-8")):
        beside = path.parent / target
        name = os.path.relpath(beside if beside.exists() else root / target, root)
        if name.startswith(_OURS):
            yield name


def _wrong_part(name: str, target: str) -> str | None:
    home = max(filter(name.startswith, _MAY_INCLUDE), key=len)
    own = "/".join(name.split("/")[:2]) + "/" if home == "components/" else home
    allowed = (own, *_MAY_INCLUDE[home])
    return None if target.startswith(allowed) else f"may include only {', '.join(allowed)}"


def _wrong_rank(name: str, target: str) -> str | None:
    for part, ranks in _RANKS.items():
        if name.startswith(part) and target.startswith(part):
            low, high = _folder(name, part), _folder(target, part)
            if ranks.get(low, len(ranks)) < ranks.get(high, len(ranks)):
                return f"{part}{low} lies below {part}{high}"
    return None


def _folder(name: str, part: str) -> str:
    first, slash, _ = name.removeprefix(part).partition("/")
    return first if slash else ""


def _unranked(includes: Mapping[str, list[str]]) -> Iterator[str]:
    for part, ranks in _RANKS.items():
        folders = {_folder(name, part) for name in includes if name.startswith(part)}
        for folder in sorted(folders - {"", *ranks}):
            yield f"{part}{folder}: error: give this folder a rank in tools/lint/includes.py"


def _circles(includes: Mapping[str, list[str]]) -> Iterator[str]:
    for part in _WITHOUT_CIRCLES:
        graph: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
        for name, targets in includes.items():
            if name.startswith(part):
                graph.add(_stem(name), *sorted({*map(_stem, targets)} - {_stem(name)}))
        try:
            graph.prepare()
        except graphlib.CycleError as error:
            circle = " -> ".join(name.removeprefix(part) for name in reversed(error.args[1]))
            yield f"{part}: error: includes go in a circle: {circle}"


def _stem(name: str) -> str:
    return os.path.splitext(name)[0]
