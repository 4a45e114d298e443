"""Runs mmdebstrap, with whatever rights this process has.

It sees only a small repository of the files that were fetched, so nothing of the host's apt
configuration, which may hold passwords, gets into a root.
"""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from composer.build.progress import STATUS, Progress
from composer.errors import JanusError
from composer.host import toolchain
from composer.host.children import dying_with_us
from composer.image.roots.downloads import Package

_UNREAD = ("doc/*/*", "info/*", "lintian/*", "locale/*/*", "man/*/*")  # in /usr/share
_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
_STAND_INS = "/janus-stand-ins"

OPTIONS = (
    *("--verbose", "--variant=essential", "--architectures=amd64", "--format=tar"),
    *("--skip=check/signed-by,cleanup/run", "--dpkgopt=force-unsafe-io"),
    *(f"--dpkgopt=path-exclude=/usr/share/{each}" for each in _UNREAD),
    "--dpkgopt=path-include=/usr/share/doc/*/copyright",
    *('--aptopt=DPkg::Use-Pty "false"', '--aptopt=APT::Sandbox::User "root"'),
    f'--aptopt=DPkg::Path "{_STAND_INS}:{_PATH}"',
)
SCAFFOLDING = ("/etc/apt/sources.list*", "/etc/*/99mmdebstrap", _STAND_INS)

_MERGE_USR = 'for d in bin sbin lib lib64; do mkdir -p "$1/usr/$d"; ln -s "usr/$d" "$1/$d"; done'
_UNPACK = (
    'tar -xf {}/base.tar -C "$1" --numeric-owner --anchored --exclude="./dev/*" '
    "--exclude=./etc/apt/sources.list"
)
# Java's packages refuse to install unless /proc is a mount, though all that java needs of it is its
# own folder, which the loader can also be told.
_FEIGN_PROC = (
    f'mkdir "$1{_STAND_INS}"; cd "$1{_STAND_INS}"; '
    """echo '[ "$*" = "-q /proc" ] || exec /bin/mountpoint "$@"' >mountpoint; chmod +x mountpoint"""
)
_JAVA = re.compile(r"openjdk-(\d+)-jre-headless")
_STEP = re.compile(r"(Unpacking|Setting up) ([^\s:]+)")
_FAILURE = re.compile(r"dpkg: error|E: ")


class Installer:
    def __init__(self) -> None:
        # Left to itself, mmdebstrap would give root no namespaces, and so mount on the host.
        if os.geteuid() == 0:
            probe, otherwise = ["unshare", "--mount", "--pid", "true"], "root"
        else:
            probe, otherwise = ["mmdebstrap", "--unshare-helper", "true"], "fakechroot"
        self.mode = otherwise if toolchain.run(probe, Path("/")).returncode else "unshare"

    @property
    def takes_a_base(self) -> bool:
        """Under fakechroot, a base's absolute links would lead to the host's files."""
        return self.mode != "fakechroot"

    def install(
        self, packages: Sequence[Package], names: Sequence[str], base: Path | None, output: Path
    ) -> None:
        """Writes a tar file. `packages` are all that `names` need beyond the base."""
        # Maintainer scripts would get all of the user's variables.
        variables = {"PATH": _PATH, "LC_ALL": "C.UTF-8"}
        # In a user namespace the installer is another user, who may have no way into the cache.
        with tempfile.TemporaryDirectory(prefix="janus-packages-", dir="/tmp") as repository:
            _fill_repository(Path(repository), packages, base)
            hooks = [_UNPACK.format(repository) if base else _MERGE_USR]
            java = next(filter(None, (_JAVA.fullmatch(each.name) for each in packages)), None)
            if java and self.mode == "root":
                hooks.append(_FEIGN_PROC)
                variables["LD_ORIGIN_PATH"] = f"/usr/lib/jvm/java-{java[1]}-openjdk-amd64/bin"
            command = ["mmdebstrap", f"--mode={self.mode}", *OPTIONS]
            command += [f"--setup-hook={hook}" for hook in hooks]
            command += [f"--include={name}" for name in names]
            command += ["", "-", f"deb [trusted=yes] copy://{repository} ./"]
            _run(command, variables, output, 2 * len(packages))


def _fill_repository(folder: Path, packages: Sequence[Package], base: Path | None) -> None:
    stanzas = []
    for each in packages:
        shutil.copyfile(each.file, folder / f"{each.name}.deb")
        stanzas.append(re.sub(r"(?m)^Filename: .*", f"Filename: {each.name}.deb", each.description))
    (folder / "Packages").write_text("\n\n".join(stanzas) + "\n", "utf-8", "surrogateescape")
    if base:
        shutil.copyfile(base, folder / "base.tar")
    for path in (folder, *folder.iterdir()):
        path.chmod(0o755)


def _run(command: Sequence[str], variables: dict[str, str], output: Path, steps: int) -> None:
    with (
        output.open("wb") as tar,
        subprocess.Popen(
            command,
            cwd="/",
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=tar,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            umask=0o022,
            start_new_session=True,
            preexec_fn=dying_with_us(signal.SIGTERM),  # a kill would orphan its children
        ) as child,
    ):
        assert child.stderr
        try:
            cause = _follow(child.stderr, steps)
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGTERM)
            child.stderr.read()  # it removes its folder first
            raise
    if child.returncode:
        raise JanusError("\n".join(["cannot install the packages; mmdebstrap says:", *cause]))


def _follow(lines: Iterable[str], steps: int) -> list[str]:
    """Shows progress. Gives the lines up to the first failure, or else the last ones."""
    progress, done = Progress({}), set()
    last: deque[str] = deque(maxlen=8)
    cause: list[str] = []
    try:
        for line in lines:
            last.append(f"  {line.rstrip()}")
            if not cause and _FAILURE.match(line):
                cause = list(last)
            if step := _STEP.match(line):
                done.add(step[0])
                progress.take(f"{STATUS}[{min(len(done), steps)}/{steps}] {step[0].lower()}")
    finally:
        progress.erase_status()
    return cause or list(last)
