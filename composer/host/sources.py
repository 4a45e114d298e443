"""Fetches third-party code as Debian source packages."""

import re
import sys
import tempfile
from pathlib import Path

from composer.errors import JanusError
from composer.host import toolchain
from composer.host.apt import PrivateApt
from composer.host.release import RELEASE
from composer.paths import cache_dir

# The upstream versions that our ports are written for, by the release that has them. A package
# that lacks the host's release comes from the first. memcached's port reaches into its internals.
_PORTED = {
    "musl": {"bookworm": "1.2", "trixie": "1.2"},
    "dpdk": {"bookworm": "22.11"},
    "memcached": {"bookworm": "1.6.18", "trixie": "1.6.38"},
    "lwip": {"bookworm": "2.1", "trixie": "2.2"},
    "lua5.4": {"bookworm": "5.4", "trixie": "5.4"},
    "sqlite3": {"bookworm": "3.40", "trixie": "3.46"},
    "posixtestsuite": {"bookworm": "1.5", "trixie": "1.5"},
    "mbedtls": {"bookworm": "2.28", "trixie": "3.6"},
    "redis": {"bookworm": "7.0", "trixie": "8.0"},
    "busybox": {"bookworm": "1.35", "trixie": "1.37"},
}
_RELEASES = {
    name: RELEASE if RELEASE in each else next(iter(each)) for name, each in _PORTED.items()
}
SERIES = {name: _PORTED[name][release] for name, release in _RELEASES.items()}


def unpacked_source(package: str) -> Path:
    """The package's folder in the cache, fetched on first use. The caller holds the lock."""
    folder = cache_dir() / "sources" / f"{package}-{SERIES[package]}"
    if not folder.is_dir():
        toolchain.require("apt-get", "dpkg-source")
        print(f"janus: fetching Debian's source of {package}", file=sys.stderr, flush=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".fetch-") as scratch:
            _fetch(package, Path(scratch)).rename(folder)
    return folder


def check_version(package: str, description: str) -> None:
    """`description` is the text of a .dsc file."""
    found = re.search(r"^Version: (?:\d+:)?(\S+)", description, re.MULTILINE)
    version = found[1] if found else "of no known version"
    if not re.match(rf"{re.escape(SERIES[package])}\D", version):
        raise JanusError(f"Janus needs {package} {SERIES[package]}, but apt offers {version}")


def _fetch(package: str, scratch: Path) -> Path:
    download = ["source", "--download-only", "--only-source", package]
    PrivateApt(scratch, "deb-src", release=_RELEASES[package]).get(
        download, f"Debian's source of {package}"
    )
    description = next(scratch.glob("*.dsc"))
    check_version(package, description.read_text(errors="replace"))
    unpack = toolchain.run(["dpkg-source", "-x", description.name, "unpacked"], scratch)
    if unpack.returncode:
        raise JanusError(f"cannot unpack {description.name}: {unpack.stderr.strip()}")
    if package == "sqlite3":
        _amalgamate(scratch / "unpacked")
    return scratch / "unpacked"


def _amalgamate(source: Path) -> None:
    """SQLite's own build generates its parser and headers, and joins all into one file."""
    toolchain.require("make", "tclsh")
    folder = source / "amalgamation"
    folder.mkdir()
    # Unlike its configure script, this makefile can do with relative paths, which need no quotes.
    made = toolchain.run(["make", "-f", "../Makefile.linux-gcc", "TOP=..", "sqlite3.c"], folder)
    if made.returncode:
        raise JanusError(f"cannot generate SQLite's sqlite3.c: {made.stderr.strip()}")
