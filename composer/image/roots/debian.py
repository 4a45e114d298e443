"""Makes a root of Debian's packages.

The essential ones are installed once, and each set goes onto a copy of that base.
"""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from composer.files import unique_name
from composer.host import toolchain
from composer.host.release import RELEASE
from composer.image.roots.cache import Root, cached_root, roots_folder
from composer.image.roots.downloads import MERGED_USR, Downloads
from composer.image.roots.installer import OPTIONS, SCAFFOLDING, Installer
from composer.image.roots.tar import list_tar
from composer.spec.tree import Node
from composer.terminal import remark

# What describes the host, or is of use only while installing.
_LEFT_OUT = (
    *("/dev/*", "/etc/hostname", "/etc/resolv.conf", *SCAFFOLDING),
    *(
        "/var/cache/apt/*",
        "/var/lib/apt/lists/*",
        "/var/cache/debconf/*-old",
        "/var/lib/dpkg/*-old",
    ),
)


def installed_root(names: Sequence[str]) -> Root:
    names = sorted(set(names))

    def make(scratch: Path) -> Node:
        return list_tar(_install(names, scratch), _is_wanted)

    return cached_root("_".join(names) or "essential", (RELEASE, names), make)


def _is_wanted(path: str) -> bool:
    return not any(fnmatchcase(path, each) for each in _LEFT_OUT)


def _install(names: Sequence[str], scratch: Path) -> Path:
    """Gives a tar file."""
    toolchain.require("mmdebstrap")
    remark(f"janus: installing Debian's {', '.join(names) or 'essential packages'}, for the cache")
    downloads = Downloads(roots_folder() / f"downloads-{RELEASE}")
    packages, essential = downloads.choose(names), downloads.choose([])
    added = [each for each in packages if each not in essential]
    if missing := [each for each in (*essential, *added) if not each.file.exists()]:
        remark(f"janus: fetching {len(missing)} package{'s' * (len(missing) > 1)}")
    downloads.fetch(names)
    installer, result = Installer(), scratch / "root.tar"
    if not installer.takes_a_base:
        installer.install(packages, [*MERGED_USR, *names], None, result)
        return result
    identity = (OPTIONS, [each.file.name for each in essential])
    base = roots_folder() / f"{unique_name('base', identity)}.tar"
    if not base.exists():
        downloads.fetch([])
        installer.install(essential, MERGED_USR, None, result)
        result.rename(base)
    os.utime(base)
    if not added:
        return base
    installer.install(added, names, base, result)
    return result
