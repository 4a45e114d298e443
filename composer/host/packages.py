"""Debian's own programs, unpacked into the cache: what benchmarks and tests compare Janus with.

Installing them would start servers on the host, one of them on the port that `make run` needs.
"""

import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from composer.errors import JanusError
from composer.files import locked, unique_name
from composer.host import toolchain
from composer.host.apt import PrivateApt
from composer.host.release import RELEASE
from composer.paths import cache_dir

_T64 = "" if RELEASE == "bookworm" else "t64"
MEMCACHED = ("memcached", f"libevent-2.1-7{_T64}", "libsasl2-2", f"libssl3{_T64}")
NUTCRACKER = ("nutcracker", "libyaml-0-2")


def unpacked_packages(names: Sequence[str], architecture: str = "amd64") -> Path:
    """A root folder with the files of just these packages, fetched on first use.

    A kernel's metapackage, such as linux-image-cloud-amd64, brings the kernel that it stands for.
    """
    store = cache_dir() / "packages"
    root = store / unique_name(names[0], *names, architecture, RELEASE)
    with locked(store):
        if not root.is_dir():
            toolchain.require("apt-get", "dpkg-deb")
            print(f"janus: fetching Debian's {', '.join(names)}", file=sys.stderr, flush=True)
            with tempfile.TemporaryDirectory(dir=store, prefix=".fetch-") as scratch:
                _fetch(names, architecture, Path(scratch)).rename(root)
    return root


def host_command(names: Sequence[str], program: str) -> list[str]:
    """The start of a command line that runs `program`, a path in these packages, on this host."""
    root = unpacked_packages(names, toolchain.run(["dpkg", "--print-architecture"]).stdout.strip())
    libraries = ":".join(str(folder) for folder in root.glob("usr/lib/*-linux-gnu"))
    return ["env", f"LD_LIBRARY_PATH={libraries}", str(root / program)]


def _fetch(names: Sequence[str], architecture: str, scratch: Path) -> Path:
    apt = PrivateApt(scratch, "deb", architecture)
    apt.get(["download", *names], f"Debian's {', '.join(names)}")
    for metapackage in list(scratch.glob("linux-image-*.deb")):
        needs = toolchain.run(["dpkg-deb", "--field", metapackage.name, "Depends"], scratch).stdout
        for kernel in re.findall(r"linux-image-\S+", needs):
            apt.get(["download", kernel], f"Debian's {kernel}")
    for package in scratch.glob("*.deb"):
        unpack = toolchain.run(["dpkg-deb", "--extract", package.name, "root"], scratch)
        if unpack.returncode:
            raise JanusError(f"cannot unpack {package.name}: {unpack.stderr.strip()}")
    return scratch / "root"
