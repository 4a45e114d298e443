"""The key "files": which host files and folders appear where in a component."""

import os
import posixpath
from dataclasses import dataclass, replace
from pathlib import Path

from composer.files import real_path
from composer.paths import cache_dir
from composer.spec.document.table import Table, kind_of
from composer.spec.problems import near_path, quoted
from composer.spec.tree import MAX_NAME_BYTES, MAX_PATH_BYTES, Node, TreeError, list_tree


@dataclass(frozen=True)
class Mount:
    path: str  # in the component
    root: Node
    source: Path | None = None  # None for what the composer makes


def normal(path: str) -> str:
    return posixpath.normpath("/" + path.lstrip("/"))


def path_flaw(path: str, subject: str) -> str:
    if not path.startswith("/") or "\0" in path or len(path.encode()) > MAX_PATH_BYTES:
        return f'{subject} must be a whole path, such as "/bin/hello"'
    if any(len(part) > MAX_NAME_BYTES for part in path.encode().split(b"/")):
        return f"{subject} has a name of more than {MAX_NAME_BYTES} bytes"
    return ""


def complain_of(table: Table, path: str, message: str) -> None:
    """At the line of that path."""
    replace(table, address=(*table.address, "files")).complain(path, message)
    table.problems.count_bad_item()


def read_names(table: Table) -> dict[str, str]:
    """The host's name for each path, as the spec spells both. Leaves out what it reports."""
    names: dict[str, str] = {}
    taken = set()
    for path, name in (table.get("files", dict) or {}).items():
        if problem := path_flaw(path, f'{quoted(path)} in "files"'):
            pass
        elif not isinstance(name, str):
            problem = f'each of "files" must be a string, not {kind_of(name)}'
        elif normal(path) in taken:
            problem = f'"files" has {quoted(normal(path))} twice'
        elif not name:
            problem = f'"files" names nothing for {quoted(path)}; "." is the spec\'s folder'
        elif not (problem := _why_missing(name, table.path.parent)):
            taken.add(normal(path))
            names[path] = name
            continue
        complain_of(table, path, problem)
    return names


def _why_missing(name: str, beside: Path) -> str:
    if "\0" in name:
        return '"files" holds a NUL'
    try:
        os.stat(os.path.join(beside, name))
    except OSError as error:
        hint = near_path(name, beside)
        return f"cannot read {quoted(name)} (paths count from the spec): {error.strerror}{hint}"
    return ""


def read_mounts(table: Table, trees: dict[Path, Node], *, may_nest: bool = False) -> list[Mount]:
    """`trees` has the sources that have been listed, and gets this entry's."""
    names = read_names(table)
    paths = set() if may_nest else set(map(normal, names))
    mounts = []
    for given, name in names.items():
        path, source = normal(given), real_path(table.path.parent / name)
        if outer := next((each for each in _parents(path) if each in paths), None):
            problem = f'"files" puts {quoted(path)} inside {quoted(outer)}, which it also fills'
        elif cache_dir().is_relative_to(source):
            problem = f"{quoted(name)} holds Janus's cache, which every build changes"
        elif problem := _list(source, name, trees):
            pass
        elif path == "/" and not trees[source].is_folder:
            problem = f'{quoted(name)} is no folder, so it cannot be "/"'
        elif may_nest and given.endswith("/") and not trees[source].is_folder:
            # As `cp` would have it, the file goes into that folder. Here it would replace it.
            whole = quoted(posixpath.join(path, Path(name).name))
            problem = f"{quoted(name)} is no folder, so give its whole path, such as {whole}"
        else:
            mounts.append(Mount(path, trees[source], source))
            continue
        complain_of(table, given, problem)
    return sorted(mounts, key=lambda each: len(_parents(each.path))) if may_nest else mounts


def _list(source: Path, name: str, trees: dict[Path, Node]) -> str:
    try:
        trees[source] = trees.get(source) or list_tree(source)
    except TreeError as error:
        below = os.path.relpath(error.path, source)
        where = "" if below == "." else f"{quoted(below)} in "
        return f"{where}{quoted(name)} {error}"
    return ""


def _parents(path: str) -> list[str]:
    parts = path.split("/")
    return [] if path == "/" else ["/".join(parts[:end]) or "/" for end in range(1, len(parts))]


def has_room_for(path: str, mounts: list[Mount]) -> bool:
    """Whether nothing is there yet, and only folders lie on the way."""
    for mount in mounts:
        if mount.path == path or path in _parents(mount.path):
            return False
        if mount.path in _parents(path):
            node = mount.root
            for name in posixpath.relpath(path, mount.path).encode().split(b"/"):
                if not node.is_folder:
                    return False
                if name not in node.entries:
                    break
                node = node.entries[name]
            else:
                return False
    return True
