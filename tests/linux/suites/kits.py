"""The upstream suites: what each needs in its root, the parts that it runs in, and its verdicts."""

import os
import re
import shutil
import subprocess
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from composer.files import locked
from composer.host.packages import unpacked_packages
from composer.host.sources import unpacked_source
from composer.host.toolchain import GCC
from composer.paths import cache_dir

HERE = Path(__file__).parent
_GO = "1.19"
_GO_PACKAGES = ("os", "os/exec", "os/signal", "net", "sync", "time", "syscall", "runtime")
_PYTHON_MODULES = ("os", "posix", "io", "mmap", "select", "epoll", "socket", "threading", "signal")
_PYTHON_MODULES += ("subprocess", "asyncio")
_REDIS_UNITS = ("expire", "scripting", "pubsub", "pubsubshard")
_NO_UNITS = ("list-common", "list-2")  # a library, and tests that are all slow
_OWN_MARK = r"(?m)@@ pass (.+)$"


@dataclass(frozen=True)
class Suite:
    name: str
    packages: tuple[str, ...]
    fill: Callable[[Path], None]  # makes the folder that the root shows as /suite
    parts: Callable[[Path], dict[str, str]]  # shell commands by name, from that folder
    passed: str  # finds the name of each test that has passed in a part's output
    shift: int = 2  # on Janus an instruction takes 2^shift ns, and sleeps take no time

    def folder(self):
        done = cache_dir() / "suites" / self.name
        with locked(done.parent):
            if not done.exists():
                partial = done.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                self.fill(partial)
                partial.rename(done)
        return done


def _source(package):
    with locked(cache_dir()):
        return unpacked_source(package)


def _fill_go(folder):
    root = unpacked_packages((f"golang-{_GO}-go", f"golang-{_GO}-src")) / f"usr/lib/go-{_GO}"
    settings = {"GOROOT": str(root), "CGO_ENABLED": "0", "GOCACHE": str(folder / "cache")}
    for name in _GO_PACKAGES:
        home = folder / "src" / name
        shutil.copytree(root / "src" / name, home, dirs_exist_ok=True)
        command = [root / "bin/go", "test", "-c", "-vet=off", "-o", home / "it.test", name]
        subprocess.run(command, env=os.environ | settings, cwd=folder, check=True)
    shutil.rmtree(folder / "cache")
    _add_go_data(root, folder)


def _add_go_data(root, folder):
    shutil.copytree(root / "src/testdata", folder / "src/testdata")
    (folder / "lib/time").mkdir(parents=True)
    zones = unpacked_packages(("tzdata",)) / "usr/share/zoneinfo"
    with zipfile.ZipFile(folder / "lib/time/zoneinfo.zip", "w") as packed:
        for zone in sorted(zones.rglob("*")):
            if zone.is_file():
                packed.write(zone, zone.relative_to(zones))


def _go_parts(_):
    """Any GO_GCFLAGS leaves out the tests that run the compiler, which is slow in an emulator."""
    run = "GOROOT=/suite GO_GCFLAGS=-N ./it.test -test.short -test.v -test.timeout 20m"
    return {name: f"cd /suite/src/{name} && {run}" for name in _GO_PACKAGES}


def _fill_python(folder):
    shutil.copy(HERE / "python_runner.py", folder)


def _python_parts(_):
    return {name: f"python3 /suite/python_runner.py test.test_{name}" for name in _PYTHON_MODULES}


def _fill_redis(folder):
    shutil.copytree(_source("redis") / "tests", folder / "tests")
    (folder / "src").mkdir()
    for name in ("redis-server", "redis-cli"):
        (folder / "src" / name).symlink_to(f"/usr/bin/{name}")


def _redis_parts(folder):
    types = sorted(path.stem for path in folder.glob("tests/unit/type/*.tcl"))
    units = [*(f"type/{name}" for name in types if name not in _NO_UNITS), *_REDIS_UNITS]
    run = "tclsh tests/test_helper.tcl --clients 1 --durable --tags -slow --single unit/"
    return {unit: f"cp -a /suite/. . && mkdir -p tests/tmp && {run}{unit}" for unit in units}


def _fill_busybox(folder):
    shutil.copytree(_source("busybox") / "testsuite", folder / "testsuite", symlinks=True)
    shutil.copy(_source("busybox") / "debian/config/pkg/deb", folder / ".config")
    (folder / "busybox").symlink_to("/bin/busybox")


def _busybox_parts(_):
    """factor's tests and two of bc's only compute and would take hours in the emulator."""
    trim = r"""rm factor.tests && sed -i "/^testing .bc p.* of numbers/,/^}'$/d" bc.tests"""
    return {"all": f"cp -a /suite/. . && cd testsuite && {trim} && ECHO=/bin/echo ./runtest"}


def _fill_posix(folder):
    """The cases that compile, in the places where some of them look for themselves."""
    root = _source("posixtestsuite")
    shutil.copy(HERE / "posix_runner.sh", folder)

    def compile_case(source):
        program = folder / source.relative_to(root).with_suffix(".test")
        program.parent.mkdir(parents=True, exist_ok=True)
        # Without optimisation, since many cases spin on variables that are not volatile.
        flags = ["-std=gnu99", "-O0", "-w", "-s", "-D_GNU_SOURCE", f"-I{root}/include"]
        subprocess.run([GCC, *flags, source, "-o", program], capture_output=True, check=False)

    sources = root.glob("conformance/interfaces/*/*.c")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(compile_case, (s for s in sources if re.fullmatch(r"\d+-\d+", s.stem))))


def _posix_parts(folder):
    names = sorted({path.parent.name for path in folder.glob("conformance/interfaces/*/*.test")})
    return {name: f"sh /suite/posix_runner.sh {name}" for name in names}


SUITES = {
    suite.name: suite
    for suite in (
        Suite("go", ("netbase", "tzdata"), _fill_go, _go_parts, r"(?m)^--- PASS: (\S+)"),
        Suite(
            "python",
            ("python3", "libpython3.11-testsuite"),
            _fill_python,
            _python_parts,
            _OWN_MARK,
        ),
        Suite(
            "redis",
            ("redis-server", "tcl", "procps"),
            _fill_redis,
            _redis_parts,
            r"(?m)^\[ok\]: (.*?)(?: \(\d+ ms\))?$",
        ),
        Suite("busybox", ("busybox",), _fill_busybox, _busybox_parts, r"(?m)^PASS: (.+)$"),
        Suite("posix", ("bash",), _fill_posix, _posix_parts, _OWN_MARK, shift=5),
    )
}
