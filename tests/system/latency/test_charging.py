"""The constructor's long jobs keep within their causes' budgets and turns, and still advance."""

import re
from itertools import pairwise
from pathlib import Path

import pytest

from tests.constructor.specs import entries_of, write_spec
from tests.support import booted
from tests.system.latency.test_noise import ASKER, check_delays

SPEC = Path(__file__).with_name("sharers.toml")
BUDGET_US = 50


def sharer(role, name=None, **keys):
    return entries_of(SPEC)[1] | {"name": name or role, "params": {"role": role}, **keys}


def console_until(pattern, folder, *entries, count=1, quantum_us=1000, icount=True):
    sched = {"name": "sched", "img": "sched", "params": {"quantum_us": quantum_us}}
    spec = write_spec({"components": [sched, *entries]}, folder, SPEC.with_name("interfaces"))
    with booted(spec, icount=icount, timeout=60) as system:
        system.wait_for(pattern, count=count)
        return system.console


def test_reclaiming_keeps_within_the_budget(tmp_path):
    """Others get the CPU back after one budget, and one more of debt."""
    console = console_until(r"gap_us=\d+\n", tmp_path, *entries_of(SPEC))
    assert BUDGET_US <= int(re.search(r"gap_us=(\d+)", console)[1]) < 2.5 * BUDGET_US


def test_reclaiming_on_a_spent_budget_delays_no_other_restart(tmp_path):
    bulky = entries_of(SPEC)[0] | {"period": "20ms"}
    crasher = sharer("crashes", on_fault="restart", priority=40)
    console = console_until(r"started_us=\d+\n", tmp_path, bulky, crasher, count=9)
    starts = map(int, re.findall(r"started_us=(\d+)", console))
    beyond_back_off = [b - a - (1000 << n) for n, (a, b) in enumerate(pairwise(starts))]
    assert max(beyond_back_off) < 2000


@pytest.mark.long
def test_a_long_job_does_not_wait_out_a_quantum_after_each_step(tmp_path):
    """Each of two cores has such a job, and an equal that spins."""
    equals = [sharer(role, cores=[0, 1], count=2) for role in ("spins", "times")]
    console = console_until(r"cpu_us=\d+\n", tmp_path, *equals, quantum_us=10_000, icount=False)
    elapsed, used = map(int, re.search(r"job_us=(\d+) cpu_us=(\d+)", console).groups())
    assert elapsed < 50 * used


def test_a_job_that_makes_up_for_a_wait_gives_way_to_an_urgent_request(tmp_path):
    equals = sharer("spins"), sharer("maps"), sharer("maps", "also-maps")
    check_delays(console_until(r"worst request \d+\n", tmp_path, *equals, *entries_of(ASKER)))
