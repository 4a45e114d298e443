"""The keys of an entry with img = "linux": the program that it runs, and how."""

import posixpath
import stat
from dataclasses import dataclass
from pathlib import Path

from composer.paths import SOURCE_ROOT
from composer.spec.command import read_command
from composer.spec.document.table import Table
from composer.spec.executable import executable_flaw
from composer.spec.mounts import complain_of, normal, read_names
from composer.spec.problems import quoted
from composer.spec.recipe import Recipe

MAX_PROGRAM_BYTES = 512 << 20

_INSTANCE = SOURCE_ROOT / "components/linux"
_LIBRARY_OS = SOURCE_ROOT / "lib/linux"
_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_NO_SERVERS = "it can reach no other component yet"
_ONE_THREAD = "its program has one thread, with a stack of 8M"
_REFUSED = {
    "packages": 'installing packages is not built yet: name a static program in "files"',
    "oci": 'running images is not built yet: name a static program in "files"',
    "volumes": "it has no file system yet",
    "scan": "its code is never scanned",
    **dict.fromkeys(("ports", "connect"), "it has no sockets yet"),
    **dict.fromkeys(
        ("deps", "implements", "ipc", "keyspace", "grants", "regions", "creates"), _NO_SERVERS
    ),
    **dict.fromkeys(("stack", "threads"), _ONE_THREAD),
}


@dataclass(frozen=True)
class LinuxProgram:
    path: str  # in the instance
    file: Path
    command: tuple[str, ...]

    def params(self, size: int) -> list[tuple[str, str]]:
        """What components/linux/main.c reads."""
        words = "".join(f"{len(word.encode())}:{word}" for word in self.command)
        return [
            ("janus.program", self.path),
            ("janus.program_bytes", str(size)),
            ("janus.command", words),
        ]


def is_flat(recipe: Recipe | None) -> bool:
    return recipe is not None and any(each.folder == _LIBRARY_OS for each in recipe.libraries)


def refuse_keys(table: Table, recipe: Recipe | None) -> list[str]:
    """Reports the keys that this kind of entry cannot have, and returns them."""
    if recipe is None or recipe.folder != _INSTANCE:
        return []
    refused = [key for key in table.values if key in _REFUSED]
    for key in refused:
        table.complain(key, f'a Linux instance cannot have "{key}": {_REFUSED[key]}')
    return refused


def read_linux(table: Table, recipe: Recipe | None, params: dict[str, str]) -> LinuxProgram | None:
    """None for any other kind of entry, and beside a reported problem."""
    if recipe is None or recipe.folder != _INSTANCE:
        return None
    command, files = read_command(table), _files(table)
    if not command or files is None:
        return None
    name = command[0]
    folders = [""] if "/" in name else params.get("PATH", _DEFAULT_PATH).split(":")
    places = (normal(posixpath.join("/", folder, name)) for folder in folders)
    path = next((place for place in places if place in files), None)
    if path is None:
        where = "" if "/" in name else " on the PATH"
        table.complain("command", f'"files" puts no program {quoted(name)}{where}')
        return None
    for other in sorted(files.keys() - {path}):
        problem = f'opening files is not built yet, so "files" can hold only {quoted(path)}'
        table.complain("files", f"{problem}, and not {quoted(other)}")
    try:
        with files[path].open("rb") as file:
            flaw = executable_flaw(file)
    except OSError as error:
        flaw = f"it cannot be read ({error.strerror})"
    if flaw:
        table.complain("files", f"cannot run {quoted(path)}: {flaw}")
    return LinuxProgram(path, files[path], command)


def _files(table: Table) -> dict[str, Path] | None:
    if (given := table.require("files", dict)) is None:
        return None
    files: dict[str, Path] = {}
    for path, name in read_names(table).items():
        if problem := _flaw(name, table.path.parent):
            complain_of(table, path, problem)
        else:
            files[normal(path)] = (table.path.parent / name).resolve()
    return files if len(files) == len(given) else None


def _flaw(name: str, beside: Path) -> str:
    status = (beside / name).stat()
    if stat.S_ISDIR(status.st_mode):
        return f"{quoted(name)} is a folder, and a Linux instance cannot take those yet"
    if not stat.S_ISREG(status.st_mode):
        return f"{quoted(name)} is not a regular file"
    if status.st_size > MAX_PROGRAM_BYTES:
        return f"{quoted(name)} is larger than the limit of {MAX_PROGRAM_BYTES >> 20}M"
    return ""
