"""EDF, fixed priorities and a user's policy, on the same programs."""

import re

import pytest

from tests.components.sched.realtime.consoles import HERE, console_of, figures, passed
from tests.support import ROOT, variant

JOBS = 12 * (7 + 5)


def test_edf_misses_no_deadline_at_95_percent_load(mpk):
    assert figures(console_of("edf.toml", mpk), "tasks") == {"jobs": JOBS, "misses": 0}


@pytest.mark.parametrize("order", ["short = 11, long = 10", "short = 10, long = 11"])
def test_fixed_priorities_miss_in_either_order(tmp_path, mpk, order):
    changes = {'"edf"': '"fixed_priority"', "short = 10, long = 10": order}
    spec = variant(HERE / "edf.toml", tmp_path, changes)
    tasks = figures(console_of(spec, mpk), "tasks")
    assert tasks["jobs"] == JOBS
    assert tasks["misses"] > 0


def test_a_deadline_does_not_beat_a_higher_priority(tmp_path):
    spec = variant(HERE / "edf.toml", tmp_path, {"short = 10": "short = 11"})
    assert figures(console_of(spec, True), "tasks")["misses"] > 0


@pytest.mark.parametrize("policy", ["fixed_priority", "edf"])
def test_priorities_are_capped_and_there_is_no_tick(tmp_path, mpk, policy, capsys):
    first = '[[components]]\nname = "sched"'
    spec = variant(
        HERE / "ranks.toml", tmp_path, {first: f'[system]\npolicy = "{policy}"\n{first}'}
    )
    console = console_of(spec, mpk)
    assert len(passed(console)) == 4
    costs = re.findall(r"among (\d+) threads: (\d+)", console)
    assert [count for count, _ in costs] == ["10", "100", "1000"]
    with capsys.disabled():
        print(
            f"\n{policy}, {'gates' if mpk else 'no-mpk'}: wake-up instructions by threads {costs}"
        )


def test_the_example_policy_shares_the_cpu(mpk):
    console = console_of(ROOT / "examples/policy/system.toml", mpk)
    shares = dict(re.findall(r"\[(\w+)\] had (\d+)%", console))
    assert int(shares["light"]) == pytest.approx(25, abs=2)
    assert int(shares["heavy"]) == pytest.approx(75, abs=2)


def test_cyclictest_reports_latencies(mpk, capsys):
    console = console_of(ROOT / "examples/cyclictest/system.toml", mpk)
    report = re.search(
        r"500 wake-ups, .* median (\d+), 99th percentile (\d+), maximum (\d+)", console
    )
    median, percentile, maximum = map(int, report.groups())
    # No wake-up came early, which would have wrapped around.
    assert 0 < median <= percentile <= maximum < 1 << 63
    with capsys.disabled():
        print(f"\ncyclictest, {'gates' if mpk else 'no-mpk'}: {report[0]}")
