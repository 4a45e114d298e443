"""The paper's Figures 5 and 6, and the same for a running server, as SVG."""

import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench.harness.findings import Costs
from bench.harness.load.poisson import Step
from bench.harness.network import queueing
from bench.harness.results import JANUS, LINUX, NO_MPK, TITLES, percentile
from composer.files import write_atomically

_STYLES = {JANUS: "o-C0", NO_MPK: "s--C1", LINUX: "^:C2"}
_REPLAY = "A queueing replay of instructions counted in QEMU, on one core over UDP. Not wall time."
_MILLION = 1e6
_LOADS = 24
_SHARE_OF_CAPACITY = 0.7


def figure_5(costs: Mapping[str, Costs], path: Path) -> None:
    figure, goodput, latency = _pair(f"Figure 5: memcached, 90% get\n{_REPLAY}")
    most = 1.2 * max(map(queueing.capacity, costs.values()))
    rates = [most * step / _LOADS for step in range(1, _LOADS + 1)]
    offered = [rate * _MILLION for rate in rates]
    for system, each in costs.items():
        outcomes = [queueing.replay(each, rate) for rate in rates]
        _draw(goodput, system, offered, [o.goodput * _MILLION for o in outcomes])
        _draw(latency, system, offered, [percentile(o.latencies, 99) for o in outcomes])
    load = "Offered load (requests per million instructions)"
    goodput.set(xlabel=load, ylabel="Goodput (requests per million instructions)", ylim=(0, None))
    latency.set(xlabel=load, ylabel="99th-percentile latency (instructions)", yscale="log")
    _save(figure, path)


def figure_6(costs: Mapping[str, Mapping[int, Costs]], path: Path) -> None:
    figure, goodput, shares = _pair(f"Figure 6: a tenant that aggregates lookups\n{_REPLAY}")
    lookups = queueing.LOOKUPS_OF_LATENCY
    rate = _SHARE_OF_CAPACITY * min(queueing.capacity(each[lookups]) for each in costs.values())
    for system, each in costs.items():
        most = [queueing.capacity(cost) * _MILLION for cost in each.values()]
        _draw(goodput, system, list(each), most)
        latencies = queueing.replay(each[lookups], rate).latencies
        percents = range(1, 101)
        _draw(shares, system, [percentile(latencies, p) for p in percents], percents, every=10)
        goodput.set_xticks(list(each))
    goodput.set(
        xlabel="Lookups per request",
        ylabel="Most goodput (requests per million instructions)",
        ylim=(0, None),
    )
    shares.set(
        xlabel=f"Latency (instructions) with {lookups} lookups,\n"
        f"at {rate * _MILLION:.1f} requests per million instructions",
        ylabel="Requests answered (%)",
        xscale="log",
    )
    _save(figure, path)


def load_figure(title: str, steps: Sequence[Step], path: Path) -> None:
    figure, goodput, latency = _pair(title)
    for is_limited, style, label in ((False, "o-C0", "server"), (True, "xC3", "generator lagged")):
        if chosen := [step for step in steps if step.generator_lagged == is_limited]:
            offered = [step.rate for step in chosen]
            tails = [step.p99 * 1e6 if math.isfinite(step.p99) else math.nan for step in chosen]
            goodput.plot(offered, [step.goodput for step in chosen], style, label=label)
            latency.plot(offered, tails, style)
    load = "Offered load (requests per second)"
    goodput.set(xlabel=load, ylabel="Goodput (requests per second)", ylim=(0, None))
    latency.set(xlabel=load, ylabel="99th-percentile latency (µs)", ylim=(0, None))
    _save(figure, path)


def _pair(title: str) -> tuple[Figure, Axes, Axes]:
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    figure.suptitle(title, fontsize="medium", parse_math=False)
    return figure, figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)


def _draw(axes: Axes, system: str, x: Sequence[float], y: Sequence[float], every: int = 1) -> None:
    axes.plot(x, y, _STYLES[system], label=TITLES[system], markersize=4, markevery=every)


def _save(figure: Figure, path: Path) -> None:
    figure.axes[0].legend()
    for axes in figure.axes:
        axes.grid(alpha=0.3)
    content = io.BytesIO()
    # Text stays text, and the same data gives the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "janus"}):
        figure.savefig(content, format=path.suffix[1:], metadata={"Date": None})
    write_atomically(path, content.getvalue())
