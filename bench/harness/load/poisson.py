"""Offers a running memcached an open-loop Poisson load, and checks every reply."""

import gc
import math
import random
import select
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import count, takewhile

from bench.harness import workload
from bench.harness.load.links import IDS, Link, Target, open_link
from bench.harness.results import percentile
from composer.errors import JanusError

MAX_RATE = 1_000_000
MAX_SECONDS = 60
MAX_REQUESTS = 2_000_000  # at one rate
MAX_RATES = 32
FIRST_RATE = 500

_LINKS = 4
_GRACE_SECONDS = 1.0  # a reply that is later than the last request by this much is lost
_FILL_SECONDS = 10
_SPIN_SECONDS = 0.0002  # sleeps overshoot by about this much
_SENDS_PER_TURN = 16
_HARMLESS_LAG_SECONDS = 0.0001
_KEPT_UP = 0.9


@dataclass(frozen=True)
class Step:
    """One offered rate. Times are seconds from when a request was due; a lost one's is infinite."""

    rate: int
    requests: int
    lost: int
    goodput: float
    median: float
    p99: float
    max: float
    lag: float  # the 99th percentile of how late requests were sent
    kept_up: bool

    @property
    def generator_lagged(self) -> bool:
        """Whether the generator's own delay is a good part of the tail."""
        return self.lag > _HARMLESS_LAG_SECONDS and self.lag >= min(self.p99, _GRACE_SECONDS) / 2


def sweep(target: Target, rates: Sequence[int], seconds: float) -> Iterator[Step]:
    """Without `rates`, it doubles the load until the server or the generator cannot keep up."""
    _fill(target)
    most = min(MAX_RATE, MAX_REQUESTS / seconds)
    for rate in rates or takewhile(lambda r: r <= most, (FIRST_RATE << n for n in count())):
        step = offer(target, rate, seconds)
        yield step
        if not rates and not step.kept_up:
            return


def offer(target: Target, rate: int, seconds: float) -> Step:
    dice = random.Random(rate)
    total = max(1, round(rate * seconds))
    # Given their number, Poisson arrivals are uniform; so the rate is exactly the one asked for.
    due = sorted(dice.uniform(0, seconds) for _ in range(total))
    with ExitStack() as stack:
        gc.disable()
        stack.callback(gc.enable)
        links = [
            stack.enter_context(closing(open_link(target)))
            for _ in range(max(_LINKS, math.ceil(total / IDS)))
        ]
        lags, latencies, last_reply = _drive(links, due, seconds + _GRACE_SECONDS)
    lost = total - len(latencies)
    goodput = len(latencies) / max(seconds, last_reply)
    ordered = sorted(latencies) + [math.inf] * lost
    median, p99, most = (percentile(ordered, percent) for percent in (50, 99, 100))
    lag = percentile(sorted(lags) + [math.inf] * (total - len(lags)), 99)
    kept_up = goodput >= _KEPT_UP * total / seconds
    return Step(rate, total, lost, goodput, median, p99, most, lag, kept_up)


def _drive(
    links: Sequence[Link], due: Sequence[float], end: float
) -> tuple[list[float], list[float], float]:
    """How late each request was sent, each answered one's latency, and the last reply's time."""
    exchanges = workload.mixture()
    lags: list[float] = []
    latencies: list[float] = []
    last_reply = 0.0
    start = time.perf_counter()
    while (now := time.perf_counter() - start) < end and len(latencies) < len(due):
        for index in range(len(lags), min(len(lags) + _SENDS_PER_TURN, len(due))):
            if due[index] > (now := time.perf_counter() - start):
                break
            links[index % len(links)].send(next(exchanges), due[index])
            lags.append(now - due[index])
        wake = due[len(lags)] - _SPIN_SECONDS if len(lags) < len(due) else end
        backed_up = [link for link in links if link.unsent]
        readable, writable, _ = select.select(links, backed_up, [], max(wake - now, 0))
        for link in writable:
            link.flush()
        for link in readable:
            answered = link.receive()
            last_reply = time.perf_counter() - start
            latencies += [last_reply - asked for asked in answered]
    return lags, latencies, last_reply


def _fill(target: Target) -> None:
    deadline = time.monotonic() + _FILL_SECONDS
    with closing(open_link(target)) as link:
        for exchange in workload.filling():
            link.send(exchange, 0)
            while not link.receive():
                if not select.select([link], [], [], max(deadline - time.monotonic(), 0))[0]:
                    raise JanusError(f"{target} did not store the keys in {_FILL_SECONDS} s")
