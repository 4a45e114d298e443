"""Installs Debian's packages into a root, by mmdebstrap.

The essential packages are installed once, and each set goes onto a copy of that base. mmdebstrap
sees only a small repository of the files that were fetched, so nothing of the host's apt
configuration, which may hold passwords, gets into a root.
"""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from composer.build.progress import STATUS, Progress
from composer.errors import JanusError
from composer.files import unique_name
from composer.host import toolchain
from composer.host.children import dying_with_us
from composer.host.release import RELEASE
from composer.image.roots.cache import Root, cached_root, roots_folder
from composer.image.roots.downloads import MERGED_USR, Downloads, Package
from composer.image.roots.tar import list_tar
from composer.spec.tree import Node
from composer.terminal import remark

_UNREAD = ("doc/*/*", "info/*", "lintian/*", "locale/*/*", "man/*/*")  # in /usr/share
_LICENCES = "/usr/share/doc/*/copyright"
# What describes the host, or the installing.
_LEFT_OUT = (
    *("/dev/*", "/etc/hostname", "/etc/resolv.conf", "/etc/apt/sources.list*"),
    *("/etc/*/99mmdebstrap", "/var/cache/apt/*", "/var/lib/apt/lists/*"),
    *("/var/cache/debconf/*-old", "/var/lib/dpkg/*-old"),
)
_OPTIONS = (
    *("--verbose", "--variant=essential", "--architectures=amd64", "--format=tar"),
    *("--skip=check/signed-by,cleanup/run", "--dpkgopt=force-unsafe-io"),
    *(f"--dpkgopt=path-exclude=/usr/share/{each}" for each in _UNREAD),
    f"--dpkgopt=path-include={_LICENCES}",
    *('--aptopt=DPkg::Use-Pty "false"', '--aptopt=APT::Sandbox::User "root"'),
)
_MERGE_USR = 'for d in bin sbin lib lib64; do mkdir -p "$1/usr/$d"; ln -s "usr/$d" "$1/$d"; done'
_UNPACK = 'tar -xf {} -C "$1" --numeric-owner --anchored --exclude="./dev/*" --exclude=./etc/apt/sources.list'
_STEP = re.compile(r"(Unpacking|Setting up) ([^\s:]+)")


def installed_root(names: Sequence[str]) -> Root:
    names = sorted(set(names))

    def make(scratch: Path) -> Node:
        return list_tar(_install(names, scratch), _is_wanted)

    return cached_root("_".join(names) or "essential", (RELEASE, names), make)


def _is_wanted(path: str) -> bool:
    return not any(fnmatchcase(path, each) for each in _LEFT_OUT)


def _install(names: Sequence[str], scratch: Path) -> Path:
    toolchain.require("mmdebstrap")
    remark(f"janus: installing Debian's {', '.join(names) or 'essential packages'}, for the cache")
    downloads = Downloads(roots_folder() / f"downloads-{RELEASE}")
    packages, essential = downloads.choose(names), downloads.choose([])
    added = [each for each in packages if each not in essential]
    if missing := [each for each in (*essential, *added) if not each.file.exists()]:
        remark(f"janus: fetching {len(missing)} packages")
    downloads.fetch(names)
    mode = _mode()
    if mode == "fakechroot":  # there the base's absolute links would lead to the host's files
        return _bootstrap(mode, packages, names, None, scratch)
    identity = (_OPTIONS, [each.file.name for each in essential])
    base = roots_folder() / f"{unique_name('base', identity)}.tar"
    if not base.exists():
        downloads.fetch([])
        _bootstrap(mode, essential, [], None, scratch).rename(base)
    os.utime(base)
    return _bootstrap(mode, added, names, base, scratch) if added else base


def _bootstrap(
    mode: str, packages: Sequence[Package], names: Sequence[str], base: Path | None, scratch: Path
) -> Path:
    # In a user namespace the installer is another user, who may have no way into the cache.
    with tempfile.TemporaryDirectory(prefix="janus-packages-", dir="/tmp") as repository:
        if base:
            shutil.copyfile(base, Path(repository, "base.tar"))
        _fill_repository(Path(repository), packages)
        hook = _UNPACK.format(f"{repository}/base.tar") if base else _MERGE_USR
        command = ["mmdebstrap", f"--mode={mode}", *_OPTIONS, f"--setup-hook={hook}"]
        command += [f"--include={name}" for name in (*MERGED_USR * (not base), *names)]
        command += ["", "-", f"deb [trusted=yes] copy://{repository} ./"]
        _run(command, scratch / "root.tar", 2 * len(packages))
    return scratch / "root.tar"


def _fill_repository(folder: Path, packages: Sequence[Package]) -> None:
    stanzas = []
    for each in packages:
        shutil.copyfile(each.file, folder / f"{each.name}.deb")
        stanzas.append(re.sub(r"(?m)^Filename: .*", f"Filename: {each.name}.deb", each.description))
    (folder / "Packages").write_text("\n\n".join(stanzas) + "\n", "utf-8", "surrogateescape")
    for path in (folder, *folder.iterdir()):
        path.chmod(0o755)


def _mode() -> str:
    """Left to itself, mmdebstrap would give root no namespaces, and so mount on the host."""
    if os.geteuid() == 0:
        refused = toolchain.run(["unshare", "--mount", "--pid", "true"]).returncode
        return "root" if refused else "unshare"
    refused = toolchain.run(["mmdebstrap", "--unshare-helper", "true"]).returncode
    return "fakechroot" if refused else "unshare"


def _run(command: Sequence[str], output: Path, steps: int) -> None:
    progress, done = Progress({}), set()
    last: deque[str] = deque(maxlen=20)
    with (
        output.open("wb") as tar,
        subprocess.Popen(
            command,
            cwd=output.parent,
            # Maintainer scripts would get all of the user's variables.
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            stdout=tar,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            umask=0o022,
            start_new_session=True,
            preexec_fn=dying_with_us(),
        ) as child,
    ):
        assert child.stderr
        try:
            for line in child.stderr:
                last.append(line.rstrip())
                if step := _STEP.match(line):
                    done.add(step[0])
                    progress.take(f"{STATUS}[{min(len(done), steps)}/{steps}] {step[0].lower()}")
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGTERM)
            child.stderr.read()  # it removes its folder first
            raise
        finally:
            progress.erase_status()
    if child.returncode:
        raise JanusError("\n".join(["cannot install the packages; mmdebstrap ends with:", *last]))
