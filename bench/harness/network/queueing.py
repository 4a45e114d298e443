"""Replays measured costs against Poisson arrivals, with instructions for time.

The emulator cannot be offered load at a rate in its own time. So the model is one core that takes
all waiting requests, up to the largest burst, spends what such a burst was measured to cost, and
answers them together.
"""

import random
from bisect import bisect_left
from collections import deque
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean

from bench.harness.findings import Costs

BURSTS = (1, 2, 4, 8, 16, 32)
LOOKUPS_OF_LATENCY = 2  # as in the paper's Figure 6b
QUEUE_LENGTH = 256  # a NIC's ring; later arrivals are dropped
_ARRIVALS = 20_000


@dataclass(frozen=True)
class Outcome:
    goodput: float  # requests for each instruction
    latencies: list[float]  # of those answered, in ascending order


def capacity(costs: Costs) -> float:
    """Requests for each instruction, when every burst is full."""
    return max(costs) / fmean(costs[max(costs)])


def replay(costs: Costs, rate: float) -> Outcome:
    dice = random.Random(1)
    arrivals = deque(accumulate(dice.expovariate(rate) for _ in range(_ARRIVALS)))
    sizes = sorted(costs)
    waiting: deque[float] = deque()
    latencies = []
    now = 0.0
    while arrivals or waiting:
        if not waiting:
            now = max(now, arrivals[0])
        while arrivals and arrivals[0] <= now:
            arrival = arrivals.popleft()
            if len(waiting) < QUEUE_LENGTH:
                waiting.append(arrival)
        size = min(len(waiting), sizes[-1])
        now += _draw_cost(costs, sizes, size, dice)
        latencies += [now - waiting.popleft() for _ in range(size)]
    return Outcome(len(latencies) / now, sorted(latencies))


def _draw_cost(costs: Costs, sizes: list[int], size: int, dice: random.Random) -> float:
    """Between two measured sizes, it lies on the line between a sample of each."""
    if size in costs:
        return dice.choice(costs[size])
    above = bisect_left(sizes, size)
    low, high = sizes[above - 1], sizes[above]
    share = (size - low) / (high - low)
    return (1 - share) * dice.choice(costs[low]) + share * dice.choice(costs[high])
