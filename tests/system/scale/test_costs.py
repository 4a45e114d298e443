"""Costs in large systems, counted in instructions: under icount each takes a nanosecond."""

import re

import pytest

from tests.support import booted, run_system
from tests.system.scale.systems import SECONDS, spec_of

long = pytest.mark.long


def cost_of_printers(folder, count, mpk, **keys):
    servers = {name: {} for name in keys.get("deps", ())}
    spec = spec_of(folder / str(count), **servers, printer={"count": count, **keys}, last={})
    result = run_system(spec, mpk=mpk, icount=True, timeout=SECONDS)
    assert result.status == 0
    printed = re.findall(r"(?m)^\[printer-(\d+)\] a line$", result.console)
    assert sorted(map(int, printed)) == list(range(count))
    return int(re.search(r"took (\d+)", result.console)[1])


@pytest.mark.parametrize(
    ("few", "mpk", "deps"),
    [
        (50, True, ["hub"]),
        pytest.param(1000, True, [], marks=long),
        pytest.param(1000, False, [], marks=long),
        pytest.param(1000, True, ["hub"], marks=long),
    ],
)
def test_eight_times_the_components_take_eight_times_as_long(few, mpk, deps, tmp_path):
    keys = {"deps": deps, "threads": 2, "regions": 2}
    small, large = (cost_of_printers(tmp_path, n, mpk, **keys) for n in (few, 8 * few))
    print(f"{few} take {small:,} instructions, and {8 * few} take {large:,}")
    assert large < 8.4 * small


@long
def test_a_supervisor_for_each_budget_keeps_the_cost_nearly_linear(tmp_path):
    keys = {"budget": "5ms", "period": "10ms", "threads": 2, "regions": 2}
    small, large = (cost_of_printers(tmp_path, n, True, **keys) for n in (1000, 8000))
    assert large < 10 * small


def costs_among(folder, crowd, mpk):
    half = {"count": crowd // 2}
    spec = spec_of(folder / str(crowd), hub={}, equal=half, urgent=half, subject={}, meter={})
    with booted(spec, mpk=mpk, icount=True, timeout=SECONDS) as system:
        system.wait_for(r"\[meter\] done\n")
        found = re.findall(r"\[meter\] (\w+) takes (\d+)", system.console)
    return {name: min(int(n) for each, n in found if each == name) for name, _ in found}


@pytest.mark.parametrize(
    ("crowd", "mpk"),
    [(400, True), pytest.param(5000, True, marks=long), pytest.param(5000, False, marks=long)],
)
def test_one_components_changes_cost_the_same_in_a_crowd(crowd, mpk, tmp_path):
    few, many = (costs_among(tmp_path, each, mpk) for each in (10, crowd))
    print(f"among 10: {few}\namong {crowd}: {many}")
    assert few.keys() == {"create", "fault", "restart", "revoke", "thread", "stop", "find"}
    # A search by name takes a step for each doubling.
    assert many.pop("find") < few.pop("find") + 60 * crowd.bit_length()
    assert {name: cost for name, cost in many.items() if cost > 1.03 * few[name]} == {}
