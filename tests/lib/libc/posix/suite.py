"""Debian's posixtestsuite. Each case is compiled once, and the same object runs on both systems.

`python -m tests.lib.libc.posix.suite` makes linux.txt again.
"""

import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.harness.linux.image import cpio, kernel
from composer.files import locked, unique_name, write_if_changed
from composer.host.packages import unpacked_packages
from composer.host.sources import unpacked_source
from composer.host.toolchain import AR, GCC, gcc_include
from composer.paths import SOURCE_ROOT, cache_dir
from composer.run.qemu import counting_arguments, find_qemu
from tests.support import booted

HERE = Path(__file__).parent
RECORD = HERE / "linux.txt"

_AREAS = ("pthread_*", "sched_*", "sem_*", "clock*", "nanosleep", "time*", "sig*", "kill*", "raise")
_AREAS += ("aio_*", "lio_listio", "fsync", "getpid", "mlock*", "mmap", "mun*", "shm_*")
# It uses attributes that it never set, so its result depends on what lay on the stack.
_BY_CHANCE = "pthread_create/10-1.c"
# Without optimisation, since many cases spin on variables that are not volatile.
_FLAGS = ("-std=gnu99", "-O0", "-w", "-fPIE", "-D_POSIX_C_SOURCE=200112L", "-D_GNU_SOURCE")
# Guest time counts instructions, so sleeps cost nothing and the host's load decides no result.
_CLOCK = counting_arguments(shift=5)
_VERDICTS = {0: "pass", 1: "fail", 2: "unresolved", 4: "unsupported", 5: "untested"}
_VERDICTS |= {-1: "hung", 70: "fault", 77: "forks"}
_RESULT = r"case (\d+): status (-?\d+) after (\d+) s"
_HEADING = """\
# What Debian's musl gives on {kernel}, as root on one emulated core: case, verdict, seconds.
# Made by `.venv/bin/python -m tests.lib.libc.posix.suite`.
"""


@dataclass(frozen=True)
class Outcome:
    verdict: str
    seconds: int
    output: str = ""


def sources():
    """By name, such as "sem_wait/1-1"."""
    with locked(cache_dir()):
        root = unpacked_source("posixtestsuite") / "conformance/interfaces"
    return {
        f"{path.parent.name}/{path.stem}": path
        for area in _AREAS
        for path in sorted(root.glob(f"{area}/*.c"))
        if re.fullmatch(r"\d+-\d+", path.stem) and path != root / _BY_CHANCE
    }


def read_record():
    rows = (line.split() for line in RECORD.read_text().splitlines() if line[0] != "#")
    return {name: Outcome(verdict, int(seconds)) for name, verdict, seconds in rows}


def run_on_janus(seconds, folder, mpk=True):
    """Runs the cases in one boot. `seconds` has each one's limit, by name."""
    shutil.copytree(HERE, folder, dirs_exist_ok=True)
    archive = _archive(_objects(seconds), folder / "case")
    (folder / "case/component.toml").write_text(f'libraries = ["./{archive.name}"]\n')
    spec, limits = folder / "posix.toml", " ".join(map(str, seconds.values()))
    director = 'name = "director"\n'
    params = f'params = {{seconds = "{limits}"}}\n'
    spec.write_text(spec.read_text().replace(director, director + params))
    with booted(spec, mpk=mpk, cpu="max", extra_arguments=_CLOCK, timeout=1800) as system:
        return _outcomes(list(seconds), system.wait().console)


def _run_on_linux(objects, folder):
    """In a guest, since cases set the date and send signals to other processes."""
    library = _musl() / "lib/x86_64-linux-musl"
    parts = [library / "crt1.o", HERE / "linux/init.c", _archive(objects, folder)]
    # A case that needs a function that musl lacks then faults.
    link = ["-static", "-nostdlib", "-Wl,--unresolved-symbols=ignore-all", library / "libc.a"]
    _run(GCC, *_flags(), *parts, *link, "-lgcc", "-o", folder / "init")
    (folder / "initramfs").write_bytes(cpio({"init": folder / "init"}))
    console = _run(
        *(find_qemu(), "-nodefaults", "-no-reboot", "-display", "none", "-serial", "stdio"),
        *("-m", "512", *_CLOCK, "-kernel", kernel(), "-initrd", folder / "initramfs"),
        *("-append", "console=ttyS0 loglevel=0 panic=-1 mitigations=off cryptomgr.notests"),
    )
    return _outcomes(list(objects), console)


def _outcomes(names, console):
    outcomes, start = {}, 0
    for found in re.finditer(_RESULT, console):
        verdict = _VERDICTS.get(int(found[2]), f"status-{found[2]}")
        output, start = console[start : found.start()], found.end()
        outcomes[names[int(found[1])]] = Outcome(verdict, int(found[3]), output)
    assert list(outcomes) == names, console[-2000:]
    return outcomes


def _objects(names):
    """Of those cases that compile. Each object shows one symbol: its renamed main."""
    folder, files, flags = _work_folder(), sources(), _flags()

    def compile_case(name):
        done, source = folder / f"{_symbol(name)}.o", files[name]
        if not done.exists():
            raw, include = done.with_suffix(".raw"), f"-I{source.parents[3]}/include"
            command = [GCC, *flags, include, "-c", source, "-o", raw]
            if name.startswith(("aio_", "lio_")):
                command += ["-include", HERE / "asynchronous.h"]
            if subprocess.run(command, capture_output=True).returncode:
                return None
            rename = [f"--redefine-sym=main={done.stem}", f"--keep-global-symbol={done.stem}"]
            _run("x86_64-linux-gnu-objcopy", *rename, raw)
            raw.rename(done)
        return done

    with locked(folder), ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        objects = dict(zip(names, pool.map(compile_case, names), strict=True))
    return {name: path for name, path in objects.items() if path}


def _archive(objects, folder):
    """With the table that cases.h declares."""
    table = ['#include "tests/lib/libc/posix/cases.h"']
    table += [f"int {_symbol(name)}(int, char **);" for name in objects]
    table += ["const struct posix_case posix_cases[] = {"]
    table += [f'{{"{name}", {_symbol(name)}}},' for name in objects] + ["{0}};"]
    _run(GCC, *_flags(), "-xc", "-c", "-", "-o", folder / "table.o", text="\n".join(table))
    (folder / "cases.a").unlink(missing_ok=True)
    _run(AR, "qcsD", folder / "cases.a", folder / "table.o", *objects.values())
    return folder / "cases.a"


def _symbol(name):
    return "case_" + re.sub(r"\W", "_", name)


def _musl():
    return unpacked_packages(("musl-dev",)) / "usr"


def _flags():
    headers = (_musl() / "include/x86_64-linux-musl", gcc_include())
    return [*_FLAGS, "-nostdinc", f"-I{SOURCE_ROOT}", *(f"-isystem{each}" for each in headers)]


def _work_folder():
    return cache_dir() / "posixtestsuite" / unique_name("objects", *_FLAGS)


def _run(*command, text=""):
    options = {"input": text, "stdout": subprocess.PIPE, "errors": "replace", "check": True}
    return subprocess.run(command, **options).stdout


def _record():
    names = list(sources())
    outcomes = _run_on_linux(_objects(names), _work_folder())
    lines = [_HEADING.format(kernel=kernel().name.replace("vmlinuz-", "Linux "))]
    for name in names:
        outcome = outcomes.get(name, Outcome("unbuilt", 0))
        lines.append(f"{name} {outcome.verdict} {outcome.seconds}\n")
    write_if_changed(RECORD, "".join(lines))


if __name__ == "__main__":
    _record()
