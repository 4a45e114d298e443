"""Keeps the host's C library out of components, whose flags may be written for Linux."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from composer.files import write_if_changed

# All that these hold on Linux is in a component's one C library, or in none.
_PARTS = (
    *("c", "m", "pthread", "rt", "dl", "util", "resolv", "xnet", "anl", "g", "mvec", "mcheck"),
    *("BrokenLocale", "c_nonshared", "pthread_nonshared"),
)
_PART_FILE = re.compile(rf"lib({'|'.join(_PARTS)})(-[0-9.]+)?\.(a|so[0-9.]*)")
_MULTIARCH = "x86_64-linux-gnu"
_EMPTY_ARCHIVE = "!<arch>\n"


def holds_headers(folder: Path) -> bool:
    """Debian has glibc's in two folders, each among those of other libraries."""
    return any(os.path.isfile(folder / name) for name in ("gnu-versions.h", "gnu/stubs.h"))


def header_flags(folder: Path) -> list[str]:
    """Such a folder is searched after the component's C library, and with its other half."""
    halves = [each for each in (folder, folder / _MULTIARCH) if holds_headers(each)]
    return [f"-idirafter{each}" for each in halves]


def is_part(path: Path) -> bool:
    return bool(_PART_FILE.fullmatch(path.name)) and holds_archives(path.parent)


def refusal(name: str) -> str:
    return f"{name} is part of the host's glibc; leave it out, since components have musl"


def holds_archives(folder: Path) -> bool:
    """glibc's, and so the other ones of the host's distribution."""
    return os.path.isfile(folder / "libc_nonshared.a")


def shadowed(ldflags: Sequence[str], folder: Path) -> list[str]:
    """With empty archives in `folder`, found after the user's own and before the host's."""
    for name in (*_PARTS, "crypt"):  # musl has that too, while glibc no longer does
        write_if_changed(folder / f"lib{name}.a", _EMPTY_ARCHIVE)
    # The linker's other ways to name a folder come after all of GCC's.
    for index, (flag, following) in enumerate(pairwise([*ldflags, ""])):
        if flag.startswith("-L") and holds_archives(Path(flag[2:] or following)):
            return [*ldflags[:index], f"-L{folder}", *ldflags[index:]]
    return [*ldflags, f"-L{folder}"]
