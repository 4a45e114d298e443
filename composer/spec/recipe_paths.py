"""The paths in a component.toml or library.toml. They count from that file's folder."""

import os
import re
from pathlib import Path

from composer.host import host_libc
from composer.spec.document.table import Table
from composer.spec.problems import near_path, quoted

_PATH_FLAG = re.compile(r"(-I|-L|-isystem|-iquote|-idirafter|-include|-imacros)(.*)")
_HEADER_FLAGS = ("-I", "-isystem", "-idirafter")
_LONG_DOUBLE = "long double has 80 bits in every component; remove the flag"
ARCHIVE_MAGIC = b"!<arch>\n"


def is_path(name: str) -> bool:
    """As against the name of something that Janus ships."""
    return name in (".", "..") or name.startswith(("./", "../", "/"))


def read_include(table: Table) -> tuple[Path, ...]:
    folders = []
    for name in table.set_of("include", str):
        if os.path.isdir(folder := table.path.parent / name):
            folders.append(folder.resolve())
        else:
            hint = near_path(name, table.path.parent)
            table.complain("include", f"there is no folder {quoted(name)} to include{hint}", name)
    return tuple(folders)


def read_flags(table: Table, key: str) -> tuple[str, ...]:
    """GCC runs in the cache, so the paths of its search flags are made absolute."""
    flags: list[str] = []
    for word in table.list_of(key, str):
        follows_flag = bool(flags and (last := _PATH_FLAG.fullmatch(flags[-1])) and not last[2])
        joined = _PATH_FLAG.fullmatch(word)
        flag, name = joined.groups() if joined else ("", word if follows_flag else "")
        path = table.path.parent / name
        if not name or not os.path.exists(path):
            flags += [word] if _can_be_passed(table, key, word) else []
        elif (flag or flags[-1]) in _HEADER_FLAGS and host_libc.holds_headers(path):
            flags = [*(flags if flag else flags[:-1]), *host_libc.header_flags(path.resolve())]
        else:
            flags.append(f"{flag}{path.resolve()}")
    return tuple(flags)


def _can_be_passed(table: Table, key: str, word: str) -> bool:
    """Says why, if not."""
    if word == "-mlong-double-64":
        table.problems.warn(table.where(key, word), f"{word} is ignored: {_LONG_DOUBLE}")
    elif word == "-mlong-double-128":
        table.complain(key, f"{word} is refused: {_LONG_DOUBLE}", word)
    elif host_libc.is_part(Path(word)):
        table.complain(key, host_libc.refusal(word), word)
    else:
        return True
    return False


def is_archive(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(ARCHIVE_MAGIC)) == ARCHIVE_MAGIC
    except OSError:
        return False
