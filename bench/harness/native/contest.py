"""Janus's benchmarks by turns with the floor and with Linux, once all their programs are built."""

import os
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace

from bench.harness import catalog
from bench.harness.native.alternation import (
    PATIENCE_SECONDS,
    Side,
    Turn,
    alternate,
    figure,
    on_one_cpu,
    ratio,
    side,
)
from bench.harness.results import CYCLES, FLOOR, JANUS, LINUX, Result, parse_console
from composer.errors import JanusError
from composer.host.children import dying_with_us

_ENTRIES = re.compile(r"(\S+) +median .* in all (\d+) of (\d+)")
# Fewer than this leave the 99th percentile alone, even if each also slows the next few operations.
_SAMPLES_PER_ENTRY = 1000
_HIGH_PRIORITY = 2  # as in bench/harness/linux/main.c


@dataclass(frozen=True)
class Image:
    title: str
    command: Sequence[str]  # boots it on this host
    names: Sequence[str]  # all its benchmarks, in the order that it runs them


@dataclass(frozen=True)
class Contest:
    names: Collection[str]
    images: Sequence[Image]
    floor: Image
    linux_program: str
    linux_memcached: str | None  # if a benchmark needs it


def hold(contest: Contest, rounds: int) -> list[Result]:
    """The floor and `getppid` take part in every benchmark's rounds."""
    with on_one_cpu(), ExitStack() as stack:
        linux = [contest.linux_program]
        floor = stack.enter_context(side(contest.floor.title, contest.floor.command))
        getppid = stack.enter_context(side("Linux's getppid", [*linux, "getppid"]))
        if contest.linux_memcached:
            linux += ["-s", stack.enter_context(memcached_at_socket(contest.linux_memcached))]
        referee = _Referee(floor, getppid, linux, rounds)
        results = [each for image in contest.images for each in referee.run(image, contest.names)]
        getppid.finish()
        entries = counted_entries(contest.floor, floor.finish(), [FLOOR])
    return [
        *results,
        replace(figure("call", FLOOR, referee.floor_turns), entries=entries[FLOOR]),
        figure("getppid", LINUX, referee.getppid_turns),
    ]


class _Referee:
    def __init__(self, floor: Side, getppid: Side, linux: Sequence[str], rounds: int) -> None:
        self.floor_turns: list[Turn] = []
        self.getppid_turns: list[Turn] = []
        self._yardsticks = (floor, getppid)
        self._linux = linux
        self._rounds = rounds

    def run(self, image: Image, names: Collection[str]) -> list[Result]:
        results: list[Result] = []
        with side(image.title, image.command) as janus:
            for index, name in enumerate(image.names):
                if index:
                    janus.go_to_next_benchmark()
                if name in names:
                    results += self._compare(name, janus)
                else:
                    janus.take_turn()
            entries = counted_entries(image, janus.finish(), names)
        return [replace(r, entries=entries[r.name]) if r.system == JANUS else r for r in results]

    def _compare(self, name: str, janus: Side) -> list[Result]:
        with ExitStack() as stack:
            commands = [[*self._linux, name]] if name in catalog.ON_LINUX else []
            twins = [stack.enter_context(side(f"Linux's {name}", each)) for each in commands]
            sides = [*self._yardsticks, janus, *twins]
            floor, getppid, ours, *theirs = alternate(sides, self._rounds)
            for twin in twins:
                twin.finish()
        self.floor_turns += floor
        self.getppid_turns += getppid
        return [
            replace(figure(name, JANUS, ours), to_floor=ratio(ours, floor)),
            *(replace(figure(name, LINUX, each), to_janus=ratio(each, ours)) for each in theirs),
        ]


def counted_entries(image: Image, console: str, names: Collection[str]) -> dict[str, float | None]:
    """Kernel entries for each operation. Refuses those of `names` that the runner has slowed."""
    results = parse_console(console, JANUS, CYCLES)
    if [each.name for each in results] != list(image.names):
        raise JanusError(f"{image.title} did not report {', '.join(image.names)}:\n{console}")
    counts = {name: (int(entries), int(of)) for name, entries, of in _ENTRIES.findall(console)}
    for name in (name for name in image.names if name in names):
        if name not in counts:
            raise JanusError(f"{image.title}: {name} did not count its kernel entries")
        entries, samples = counts[name]
        if entries * _SAMPLES_PER_ENTRY > samples:
            raise JanusError(
                f"{image.title}: {name} entered the kernel {entries} times in {samples} "
                "operations, so its cycles would be the runner's rather than Janus's"
            )
    return {each.name: each.entries for each in results}


@contextmanager
def memcached_at_socket(program: str) -> Iterator[str]:
    """Yields the path of its Unix socket."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as trial:
        path = f"{folder}/memcached"
        # The hash is the one that Janus's memcached uses. Only root needs -u; others ignore it.
        command = [program, "-t1", "-ohash_algorithm=xxh3", "-uroot", "-s", path]
        bind_to_us = dying_with_us()

        def in_child() -> None:
            bind_to_us()
            with suppress(PermissionError):
                os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(_HIGH_PRIORITY))

        with subprocess.Popen(command, stdin=subprocess.DEVNULL, preexec_fn=in_child) as server:
            try:
                deadline = time.monotonic() + PATIENCE_SECONDS
                while trial.connect_ex(path):
                    if server.poll() is not None or time.monotonic() > deadline:
                        raise JanusError("Linux's memcached did not start")
                    time.sleep(0.01)
                yield path
            finally:
                server.kill()
