"""A lowly thread stops a server. Each that waited for it keeps the CPU as soon as it is told."""

import re
from pathlib import Path

import pytest

from tests.constructor.specs import entries_of, write_spec
from tests.support import booted, run_system

SPEC = Path(__file__).with_name("stops.toml")
# The first to call a rendezvous server is served. One with a `priority` runs below that.
WAYS = {
    "ward": {
        "served": {"calls": "ward", "start_ms": 50},
        "visiting": {},
        "queued": {"calls": "ward"},
        "lowered": {"priority": 60},
        "relayed": {"calls": "relay"},
        "also-queued": {"calls": "ward"},
        "also-lowered": {"priority": 60},
    },
    "relay": {"served": {"calls": "relay", "start_ms": 50}, "queued": {"calls": "relay"}},
}


def mourner(killer, name, runs_at, priority=None, **params):
    params = {"runs_at": runs_at, "start_ms": 100} | params
    return killer | {"name": name, "priority": priority or runs_at, "params": params}


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("victim", WAYS)
def test_the_most_urgent_hears_first_however_it_waits(victim, direction, mpk, tmp_path):
    by_urgency = list(WAYS[victim])[::direction]
    *servers, _, killer = entries_of(SPEC)
    killer["params"]["kills"] = victim
    mourners = [
        mourner(killer, name, 50 - by_urgency.index(name), **way)
        for name, way in WAYS[victim].items()
    ]
    components = [*servers, *mourners, killer]
    spec = write_spec({"components": components}, tmp_path, SPEC.parent / "interfaces")
    console = run_system(spec, mpk=mpk, icount=True).console
    assert re.findall(r"(?m)^\[(\S+)\] told$", console) == by_urgency


def test_a_stop_looks_at_each_thread_once_whatever_it_waits_for(tmp_path):
    def cost(name, **params):
        (tmp_path / name).mkdir()
        *servers, crowd, killer = entries_of(SPEC)
        components = [*servers, crowd | {"params": params}, killer]
        spec = write_spec({"components": components}, tmp_path / name, SPEC.parent / "interfaces")
        with booted(spec, icount=True) as system:
            return int(system.wait_for(r"the stop took (\d+)\n")[1])

    assert cost("busy", chained=1, visitors=40) < 2 * cost("idle", chained=0, visitors=0)
