"""Faults that decide how the whole system ends."""

import re

import pytest

from tests.constructor.specs import FOLDER, write_spec
from tests.support import run_system

STATUS_FAULT = 70
STORE = {"name": "store", "img": "./store"}


def puppet(name, **keys):
    """Its main never returns."""
    return {"name": name, "img": "./puppet", "deps": ["store"], **keys}


def faults(console):
    return re.findall(r"(?m)^janus: (\S+): fault: (.*) \(thread \d+\)$", console)


@pytest.fixture
def run_both_ways(tmp_path):
    def run(*components):
        spec = write_spec({"components": [dict(each) for each in components]}, tmp_path)
        return [run_system(spec, mpk=mpk, icount=True) for mpk in (True, False)]

    return run


def test_a_main_that_faults_counts_as_a_failure(run_both_ways):
    crashing = puppet("crashing", params={"crash_in": "main"})
    for result in run_both_ways(STORE, crashing, {"name": "hello", "img": "hello", "priority": 1}):
        assert result.status == STATUS_FAULT
        assert faults(result.console) == [("crashing", "read of 0x0: null pointer")]
        assert result.console.index("[hello] ") > result.console.index(": fault: ")


def test_halt_ends_the_system(run_both_ways):
    crashing = puppet("crashing", params={"crash_in": "main"}, on_fault="halt")
    for result in run_both_ways(STORE, puppet("bystander"), crashing):
        assert result.status == STATUS_FAULT
        assert faults(result.console) == [("crashing", "read of 0x0: null pointer")]
        assert " in read_null (" in result.console


def test_a_fault_in_init_ends_all_that_depend_on_it(run_both_ways):
    for result in run_both_ways(STORE | {"params": {"crash_in": "init"}}, puppet("client")):
        assert result.status == STATUS_FAULT
        assert faults(result.console) == [("store", "abort")]
        assert "janus: client cannot start without store\n" in result.console


def test_a_fault_of_the_scheduler_ends_the_system(mpk):
    result = run_system(FOLDER / "frail_sched.toml", mpk=mpk, icount=True)
    assert result.status == STATUS_FAULT
    assert faults(result.console) == [("sched", "invalid instruction")]
    assert re.search(r"janus:   at sched\+0x\w+ in serve_sched_yield_now \(", result.console)


def test_only_the_kernel_says_that_a_thread_has_ended(mpk):
    result = run_system(FOLDER / "lying_sched.toml", mpk=mpk, icount=True)
    assert (result.status, faults(result.console)) == (0, [])
