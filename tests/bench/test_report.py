"""From samples to figures, verdicts and plots."""

import json
from dataclasses import replace
from statistics import fmean
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.harness import catalog
from bench.harness.findings import Findings
from bench.harness.network import queueing
from bench.harness.report import comparisons, plots, tables
from bench.harness.report.targets import verdicts
from bench.harness.results import Result, as_json, summarise

UNBATCHED = {size: [1000 * size] for size in queueing.BURSTS}


def result(name, system, unit, median):
    return Result(name, system, unit, median, median + 1, median + 2)


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.integers(0, 500), min_size=1, max_size=300))
def test_a_percentile_is_the_least_sample_that_covers_its_share(samples):
    figure = summarise("", "", "", samples)
    for value, percent in ((figure.median, 50), (figure.p99, 99), (figure.max, 100)):
        assert 100 * sum(each <= value for each in samples) >= percent * len(samples)
        assert 100 * sum(each < value for each in samples) < percent * len(samples)


@pytest.mark.parametrize(
    ("name", "unit", "most", "others"),
    [
        ("call", "instructions", 130, {}),
        ("memcached-udp", "instructions", 1000, {"linux": 6000}),
    ],
)
def test_a_target_is_missed_by_one(name, unit, most, others):
    beside = [result(name, system, unit, median) for system, median in others.items()]
    for median, met in ((most, True), (most + 1, False)):
        found = verdicts([result(name, "janus", unit, median), *beside])
        assert [verdict[-1] for verdict in found] == [met]


@pytest.mark.parametrize(("name", "most"), [("call", 1.7), ("yield", 5.5), ("aggregate-5", 15)])
@pytest.mark.parametrize("linux", [1, 10**6])
def test_cycles_are_judged_by_turns_with_the_floor_whatever_linux_takes(name, most, linux):
    beside = [
        replace(result(name, "linux", "cycles", linux), to_janus=linux),
        result("call", "floor", "cycles", linux),
    ]
    ours = result(name, "janus", "cycles", 500)
    assert not list(verdicts([ours, *beside]))
    for times, met in ((most, True), (most + 0.001, False)):
        assert [each[-1] for each in verdicts([replace(ours, to_floor=times), *beside])] == [met]


def test_a_ratio_to_linux_says_what_both_do():
    assert set(catalog.ON_LINUX) <= set(comparisons.WORK)
    names = ("call", "aggregate-5")
    found = [
        result(n, s, "instructions", m) for n in names for s, m in (("janus", 4), ("linux", 10))
    ]
    (row,) = [line for line in tables.report(Findings(found)).splitlines() if " 2.50 " in line]
    assert "aggregate-5" in row
    assert "past memcached's parser" in row


def test_the_json_only_adds_to_the_released_keys():
    plain = result("call", "janus", "instructions", 5)
    first, second = json.loads(as_json([plain, replace(plain, entries=2, to_floor=1.5)]))
    assert list(first) == ["name", "system", "unit", "median", "p99", "max"]
    assert Result(**first) == plain
    assert second == first | {"to_floor": 1.5}


def test_units_and_machines_are_never_divided_by_each_other():
    linux = result("yield", "linux", "cycles", 9000)
    assert not list(verdicts([linux, result("mutex", "linux", "instructions", 1)]))
    findings = Findings([linux], under_kvm=[result("yield", "janus", "cycles", 1)])
    assert "cycles, KVM" in tables.report(findings)
    assert "Targets" not in tables.report(findings)
    findings.results.append(result("yield", "janus", "cycles", 1))  # not taken by turns
    assert "Beside" not in tables.report(findings)


def test_cycles_under_kvm_only_fill_gaps_in_the_json():
    native, gap = result("call", "janus", "cycles", 1), result("l4-c3", "janus", "cycles", 3)
    findings = Findings([native], under_kvm=[result("call", "janus", "cycles", 2), gap])
    assert findings.for_json() == [native, gap]


def test_the_replay_agrees_with_the_pollaczek_khinchine_formula():
    outcome = queueing.replay({1: [1000]}, 0.5 / 1000)
    assert fmean(outcome.latencies) == pytest.approx(1500, rel=0.03)
    assert outcome.goodput == pytest.approx(0.5 / 1000, rel=0.03)


def test_an_overloaded_replay_drops_what_is_beyond_its_capacity():
    costs = {size: [900 + 100 * size] for size in queueing.BURSTS}
    outcome = queueing.replay(costs, 3 * queueing.capacity(costs))
    assert outcome.goodput == pytest.approx(32 / 4100, rel=0.01)
    assert outcome.latencies[-1] <= (queueing.QUEUE_LENGTH / 32 + 1) * 4100


def test_the_figures_say_that_they_are_a_replay(tmp_path):
    plots.figure_5({"linux": UNBATCHED}, tmp_path / "5.svg")
    plots.figure_6({"linux": {1: UNBATCHED, 2: UNBATCHED}}, tmp_path / "6.svg")
    for path in (tmp_path / "5.svg", tmp_path / "6.svg"):
        text = "".join(ElementTree.parse(path).getroot().itertext())
        assert "queueing replay" in text
        assert "Linux" in text
