"""What Janus is tuned to reach, and whether a run's medians do."""

from collections.abc import Iterable, Iterator, Mapping

from composer.bench.catalog import DENSE_BOOTS, TENANTS
from composer.bench.results import CYCLES, FLOOR, INSTRUCTIONS, JANUS, LINUX, Result

_MOST_INSTRUCTIONS = {
    "call": 130,
    "call-kernel": 400,
    "yield": 520,
    "l4-c1": 400,
    "l4-c2": 460,
    "l4-c3": 1500,
    "l4-c4": 1100,
    "channel": 1000,
    "channel-event": 1800,
    "mutex": 900,
    "semaphore": 900,
}
_MOST_TIMES_THE_FLOOR = 1.7
_MOST_GROWTH = 1.1
_LEAST_TIMES_FEWER_THAN_LINUX = {
    INSTRUCTIONS: {"memcached-udp": 6, "memcached-tcp": 5},
    CYCLES: {"call": 25, "yield": 5, "channel": 8, "mutex": 4, "aggregate-5": 10},
}


def verdicts(results: Iterable[Result]) -> Iterator[tuple[str, str, str, bool]]:
    """(name, target, measured, whether it is met), for those that the run has the figures for."""
    medians = {(each.name, each.system, each.unit): each.median for each in results}
    for name, most in _MOST_INSTRUCTIONS.items():
        if ours := medians.get((name, JANUS, INSTRUCTIONS)):
            yield name, f"at most {most:,} instructions", f"{ours:,}", ours <= most
    for unit, targets in _LEAST_TIMES_FEWER_THAN_LINUX.items():
        for name, least in targets.items():
            ours, theirs = (medians.get((name, system, unit)) for system in (JANUS, LINUX))
            if ours and theirs:
                target = f"{least} times fewer {unit} than Linux"
                yield name, target, f"{theirs / ours:.2f} times", theirs >= least * ours
    ours, floor = (medians.get(("call", system, CYCLES)) for system in (JANUS, FLOOR))
    if ours and floor:
        target = f"at most {_MOST_TIMES_THE_FLOOR} times the floor's cycles"
        yield "call", target, f"{ours / floor:.2f} times", ours / floor <= _MOST_TIMES_THE_FLOOR
    counted = {n: m for (n, *how), m in medians.items() if how == [JANUS, INSTRUCTIONS]}
    for name, target, growth in _growths(counted):
        yield (
            name,
            f"at most {_MOST_GROWTH} times {target}",
            f"{growth:.2f} times",
            growth <= _MOST_GROWTH,
        )


def _growths(medians: Mapping[str, int]) -> Iterator[tuple[str, str, float]]:
    if "request-100" in medians and "request-1000" in medians:
        yield "request-1000", "request-100", medians["request-1000"] / medians["request-100"]
    if all(name in medians for name in DENSE_BOOTS):
        (few, more, most), (first, second, third) = TENANTS, (medians[n] for n in DENSE_BOOTS)
        early, late = (second - first) / (more - few), (third - second) / (most - more)
        yield DENSE_BOOTS[-1], f"a tenant's cost up to {more}", late / early
