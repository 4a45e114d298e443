"""Calls and yields stay in user mode with gates, by the kernel's own counters."""

import re

import pytest

from tests.support import run_system

OPERATIONS = 10_000
NO_ENTRIES = {"entries": 0, "calls": 0, "returns": 0, "dispatches": 0, "interrupts": 0}


def figures(console, name):
    line = re.search(rf"^\[meter\] {name}: (.*)$", console, re.MULTILINE)[1]
    return {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", line)}


@pytest.fixture(scope="module")
def console(mpk):
    result = run_system("tests/crossings/meter.toml", mpk=mpk, icount=True)
    assert result.status == 0
    return result.console


@pytest.mark.parametrize(
    ("name", "calls", "dispatches"),
    [("call", OPERATIONS, 0), ("yield", 2 * OPERATIONS, 2 * OPERATIONS)],
)
def test_kernel_entries(console, mpk, name, calls, dispatches, capsys):
    counted = figures(console, name)
    ticks = counted.pop("ticks")
    assert counted.pop("done") == OPERATIONS
    through_kernel = {
        "entries": 2 * calls + dispatches,
        "calls": calls,
        "returns": calls,
        "dispatches": dispatches,
        "interrupts": 0,
    }
    assert counted == (NO_ENTRIES if mpk else through_kernel)
    with capsys.disabled():
        path = "gates" if mpk else "the kernel"
        print(f"\n{name} through {path}: {ticks / OPERATIONS:.0f} instructions there and back")


def test_the_server_ran_every_call(console):
    # The meter warms up with one round before the one that it counts.
    assert f"[meter] served: {2 * OPERATIONS}\n" in console
