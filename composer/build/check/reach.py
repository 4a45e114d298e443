"""Follows a component's source from its entry points, as the linker will follow its objects."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from composer.build.check.outline import Definition, Outline, read_outline
from composer.host.host_libc import holds_headers
from composer.spec.recipe import Recipe

_ENTRY_POINTS = ("main", "janus_init", "janus_client_gone")

Place = tuple[Path, int]


@dataclass
class Reach:
    calls: dict[str, Place] = field(default_factory=dict)  # of functions defined elsewhere
    includes: dict[str, Place] = field(default_factory=dict)  # of headers that lie elsewhere
    words: set[str] = field(default_factory=set)
    is_whole: bool = True  # False if the program may define names that `words` lacks


@dataclass(frozen=True, eq=False)
class _Node:
    definition: Definition
    file: Path
    scope: dict[str, "_Node"]  # all that its translation unit defines


def follow(recipes: Sequence[Recipe], served: Iterable[str]) -> Reach:
    """`recipes` are a component's and its libraries', and `served` its serve_ functions."""
    reach = Reach(is_whole=not any(each.upstream or each.archives for each in recipes))
    public: dict[str, _Node] = {}
    pending = []
    for recipe in recipes:
        search = [folder for each in (recipe, *recipe.libraries) for folder in each.include]
        search = [folder for folder in search if not holds_headers(folder)]
        reach.is_whole &= not any(flag.startswith(("-D", "-I", "-i")) for flag in recipe.cflags)
        reach.is_whole &= not recipe.ldflags or recipe.ldflags == ("-flto",)
        for source in recipe.sources:
            scope: dict[str, _Node] = {}
            for file, outline in _unit(source, search, reach).items():
                for definition in outline.definitions:
                    node = scope[definition.name] = _Node(definition, file, scope)
                    if not definition.is_local:
                        public.setdefault(definition.name, node)
                    if definition.is_root and recipe is recipes[0]:
                        pending.append(node)
    pending += [public[name] for name in (*_ENTRY_POINTS, *served) if name in public]
    seen = set(pending)
    for node in pending:
        for name in sorted(node.definition.uses):
            used = node.scope.get(name) or public.get(name)
            if used is None and name in node.definition.calls:
                reach.calls.setdefault(name, (node.file, node.definition.calls[name]))
            elif used is not None and used not in seen:
                seen.add(used)
                pending.append(used)
    return reach


def _unit(source: Path, search: Sequence[Path], reach: Reach) -> dict[Path, Outline]:
    """A C file, and the project's headers that it includes."""
    if source.suffix != ".c" or not source.is_file():
        reach.is_whole = False
        return {}
    outlines = {}
    files = [source]
    for file in files:
        outline = outlines[file] = read_outline(file, file.stat().st_mtime_ns)
        reach.words |= outline.words
        reach.is_whole &= outline.is_whole
        for name, line in outline.includes:
            candidates = (folder / name for folder in (file.parent, *search))
            header = next((each.resolve() for each in candidates if os.path.isfile(each)), None)
            if header is None:
                reach.includes.setdefault(name, (file, line))
                reach.is_whole &= not name.endswith(".c")
            elif header not in files:
                files.append(header)
    return outlines
