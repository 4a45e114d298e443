"""Patina within one component, and priority inversion, in time that counts instructions."""

import re

import pytest

from tests.lib.patina.systems import checks_in
from tests.support import run_host_c, run_system

LOCKS = [
    "patina",
    "normal",
    "recursive",
    "checking",
    "robust",
    "timed",
    "c11",
    "spin",
    "stream",
    "internal",
]
SECTION_US, SPIN_US = 1000, 20_000


@pytest.fixture(scope="module")
def result(mpk):
    return run_system("tests/lib/patina/local.toml", mpk=mpk, icount=True)


@pytest.mark.parametrize("check", checks_in("tests/lib/patina/local"))
def test_check_passes(result, check):
    assert f"[local] passed {check}\n" in result.console


@pytest.fixture(scope="module")
def waited(mpk):
    console = run_system("tests/lib/patina/inversion.toml", mpk=mpk, icount=True).console
    found = re.findall(r"(\w+) through (\d): waited (\d+) us", console)
    return {(lock, int(chain)): int(time) for lock, chain, time in found}


@pytest.mark.parametrize("chain", [1, 2])
@pytest.mark.parametrize("lock", LOCKS)
def test_inversion_is_bounded_by_the_critical_section(waited, lock, chain):
    assert SECTION_US / 2 < waited[lock, chain] < SECTION_US


@pytest.mark.parametrize("chain", [1, 2])
def test_without_an_owner_the_spinner_wins(waited, chain):
    assert waited["semaphore", chain] > SPIN_US * 0.9


def test_ring_under_sanitizers():
    honest, hostile = map(int, run_host_c(["tests/lib/patina/host/ring.c"]).split())
    assert min(honest, hostile) > 10_000


def test_a_set_of_threads_under_sanitizers():
    assert run_host_c(["tests/lib/patina/host/thread_set.c"]) == ""
