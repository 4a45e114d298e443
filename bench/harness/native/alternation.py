"""The referee of meters that take short turns on one CPU. bench/turns.h is their side of it.

A host's speed changes by the second, and a round of turns takes about a millisecond. So the ratio
of two sides within a round holds on a noisy host, where the ratio of two whole runs does not.
"""

import os
import signal
import socket
import struct
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from statistics import median
from typing import BinaryIO

from bench.harness.results import CYCLES, Result
from composer.errors import JanusError
from composer.host.children import dying_with_us

ROUNDS = 4000
PATIENCE_SECONDS = 300

# As in bench/turns.h and bench/referee.h.
_REFEREE = "JANUS_REFEREE"
_TURN = struct.Struct("=3q")
_KEPT = 180
_ENOUGH, _AGAIN = b"\0", b"\1"

_EXCERPT_CHARACTERS = 2000


@dataclass(frozen=True)
class Turn:
    """Ticks for one operation."""

    typical: float  # the mean of the fastest nine tenths
    p99: int
    max: int


class Side:
    """A program with a meter. It is stopped whenever none of these methods runs."""

    def __init__(
        self, title: str, process: subprocess.Popen[bytes], link: socket.socket, console: BinaryIO
    ) -> None:
        self._title = title
        self._process = process
        self._link = link
        self._console = console
        self._await_turn()  # an empty one, which says that its first benchmark is ready

    def take_turn(self) -> Turn:
        self._answer(_AGAIN)
        return self._await_turn()

    def go_to_next_benchmark(self) -> None:
        """After at least one turn, as for `finish`."""
        self._answer(_ENOUGH)
        self._await_turn()

    def finish(self) -> str:
        """Lets it check its last benchmark's work and end. Returns all that it printed."""
        self._answer(_ENOUGH)
        if self._receive():
            raise self._failure("has more benchmarks than are known")
        self._await_success()
        return self._printed()

    def _answer(self, answer: bytes) -> None:
        with suppress(ConnectionError):  # if it has died, the next wait says how
            self._link.send(answer)
        self._process.send_signal(signal.SIGCONT)

    def _await_turn(self) -> Turn:
        if not (record := self._receive()):
            self._await_success()
            raise self._failure("ended before its turn did")
        os.waitid(os.P_PID, self._process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        total, p99, most = _TURN.unpack(record)
        return Turn(total / _KEPT, p99, most)

    def _receive(self) -> bytes:
        try:
            return self._link.recv(_TURN.size)
        except ConnectionError:
            return b""
        except TimeoutError as error:
            raise self._failure(f"did not end its turn in {PATIENCE_SECONDS} s") from error

    def _await_success(self) -> None:
        if status := self._process.wait():
            raise self._failure(f"ended with status {status}")

    def _printed(self) -> str:
        descriptor = self._console.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    def _failure(self, cause: str) -> JanusError:
        excerpt = self._printed()[-_EXCERPT_CHARACTERS:].rstrip()
        return JanusError(f"{self._title} {cause}:\n{excerpt}")


@contextmanager
def side(title: str, command: Sequence[str]) -> Iterator[Side]:
    with ExitStack() as stack:
        ours, theirs = map(stack.enter_context, socket.socketpair(type=socket.SOCK_SEQPACKET))
        console = stack.enter_context(open(os.memfd_create("console"), "a+b"))
        process = subprocess.Popen(
            command,
            env=os.environ | {_REFEREE: str(theirs.fileno())},
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=console,
            stderr=console,
            start_new_session=True,  # so that a shell's `fg` does not wake it out of turn
            preexec_fn=dying_with_us(),
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        theirs.close()
        ours.settimeout(PATIENCE_SECONDS)
        yield Side(title, process, ours, console)


@contextmanager
def on_one_cpu() -> Iterator[None]:
    """For this thread and what it starts, so that the CPU never idles between turns.

    It is the last CPU, since the first tends to take the host's interrupts.
    """
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(before)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def alternate(sides: Sequence[Side], rounds: int) -> list[Sequence[Turn]]:
    """Each side's turns."""
    return list(zip(*([each.take_turn() for each in sides] for _ in range(rounds)), strict=True))


def ratio(these: Sequence[Turn], those: Sequence[Turn]) -> float:
    """The median of the ratios within each round."""
    pairs = zip(these, those, strict=True)
    ratios = [this.typical / that.typical for this, that in pairs if that.typical > 0]
    if 2 * len(ratios) <= len(those):
        raise JanusError("this host's time stamp counter is too coarse to compare operations")
    return round(median(ratios), 3)


def figure(name: str, system: str, turns: Sequence[Turn]) -> Result:
    typical, p99 = median(turn.typical for turn in turns), median(turn.p99 for turn in turns)
    ticks = (max(0, round(each)) for each in (typical, p99, max(turn.max for turn in turns)))
    return Result(name, system, CYCLES, *ticks)
