"""Cycles on the host's own protection keys, with Linux's counterparts on the same CPU."""

import os
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from composer import packages
from composer.bench import catalog, native_runner
from composer.bench.linux_program import linux_program
from composer.bench.native_runner import unavailable
from composer.bench.results import CYCLES, FLOOR, JANUS, LINUX, Result, parse_console
from composer.build import build_image
from composer.children import dying_with_us
from composer.errors import JanusError

__all__ = ["measure", "unavailable"]

FLOOR_SPEC = catalog.FOLDER / "native/floor.toml"

_IN_USER_MODE = re.compile(r"call|yield|l4-c[12]|(channel|mutex|semaphore|aggregate)(-.*)?")
_ENTRIES = re.compile(r"(\S+) +median .* in all (\d+) of (\d+)")
# Fewer than this leave the 99th percentile alone, even if each also slows the next few operations.
_SAMPLES_PER_ENTRY = 1000
_RUNS = 5
_PATIENCE_SECONDS = 300
_EXCERPT_CHARACTERS = 2000


def measure(names: Collection[str]) -> list[Result]:
    """Those of `names` that never enter the kernel, then the floor and Linux's `getppid`."""
    names = [name for name in names if _IN_USER_MODE.fullmatch(name)]
    if not names:
        return []
    on_linux = [*(name for name in names if name in catalog.ON_LINUX), "getppid"]
    if "aggregate-5" in names:
        on_linux.append("multiget-5")
    linux: list[str | Path] = [linux_program()]
    specs = [*catalog.specs_for(names), FLOOR_SPEC]
    commands = {spec: native_runner.command(build_image(spec)) for spec in specs}
    runs: dict[tuple[str, str], list[Result]] = {}
    with ExitStack() as stack:
        if any(name.startswith("aggregate") for name in names):
            linux += ["-s", stack.enter_context(_stock_memcached())]
        # By turns, so that a busy spell of the host's is not one system's alone.
        for _ in range(_RUNS):
            results = [
                result
                for spec, command in commands.items()
                for result in run_meter(spec.name, command, [*names, FLOOR])
            ]
            results += parse_console(
                _run("Linux's counterparts", [*linux, *on_linux]), LINUX, CYCLES
            )
            for result in results:
                runs.setdefault((result.name, result.system), []).append(result)
    middle = [sorted(each, key=lambda run: run.median)[len(each) // 2] for each in runs.values()]
    return [
        replace(each, name="call", system=FLOOR) if each.name == FLOOR else each for each in middle
    ]


def run_meter(title: str, command: Sequence[str], names: Collection[str]) -> list[Result]:
    """One run's figures. Refuses work that failed its check, and figures that the runner moved."""
    console = _run(title, command)
    results = [each for each in parse_console(console, JANUS, CYCLES) if each.name in names]
    counts = {name: (int(entries), int(of)) for name, entries, of in _ENTRIES.findall(console)}
    if not results:
        raise JanusError(f"{title} printed no figure")
    for result in results:
        if result.name not in counts:
            raise JanusError(f"{title}: {result.name} did not count its kernel entries")
        entries, samples = counts[result.name]
        if entries * _SAMPLES_PER_ENTRY > samples:
            raise JanusError(
                f"{title}: {result.name} entered the kernel {entries} times in {samples} "
                "operations, so its cycles would be the runner's rather than Janus's"
            )
    return results


def _pinned(command: Sequence[str | Path]) -> list[str | Path]:
    """To the last CPU, since the first tends to take the host's interrupts."""
    return ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0))), *command]


def _run(title: str, command: Sequence[str | Path]) -> str:
    try:
        done = subprocess.run(
            _pinned(command),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=_PATIENCE_SECONDS,
            check=False,
            preexec_fn=dying_with_us(),
        )
    except subprocess.TimeoutExpired as error:
        raise JanusError(f"{title} did not end in {_PATIENCE_SECONDS} s") from error
    if done.returncode:
        excerpt = done.stdout[-_EXCERPT_CHARACTERS:].rstrip()
        raise JanusError(f"{title} ended with status {done.returncode}:\n{excerpt}")
    return done.stdout


@contextmanager
def _stock_memcached() -> Iterator[str]:
    """Yields the path of its Unix socket."""
    program = packages.host_command(packages.MEMCACHED, "usr/bin/memcached")
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as trial:
        path = f"{folder}/memcached"
        # The hash is the one that Janus's memcached uses. Only root needs -u; others ignore it.
        command = _pinned([*program, "-t1", "-ohash_algorithm=xxh3", "-uroot", "-s", path])
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, preexec_fn=dying_with_us()
        ) as server:
            try:
                deadline = time.monotonic() + _PATIENCE_SECONDS
                while trial.connect_ex(path):
                    if server.poll() is not None or time.monotonic() > deadline:
                        raise JanusError("Debian's memcached did not start")
                    time.sleep(0.01)
                yield path
            finally:
                server.kill()
