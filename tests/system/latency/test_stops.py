"""A lowly thread stops a server. Each that waited for it keeps the CPU as soon as it is told."""

import re
from pathlib import Path

import pytest

from tests.constructor.specs import entries_of, write_spec
from tests.support import booted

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


def lowly(crowd):
    return crowd | {"priority": 4, "params": {"chained": 0, "visitors": 0}}


def mourner(killer, name, runs_at, priority=None, **params):
    params = {"runs_at": runs_at, "start_ms": 100} | params
    return killer | {"name": name, "priority": priority or runs_at, "params": params}


# With a crowd of lowly clients, the waiters are found from the urgent threads, and not from those.
@pytest.mark.parametrize(("direction", "is_crowded"), [(1, False), (-1, False), (1, True)])
@pytest.mark.parametrize("victim", WAYS)
def test_the_most_urgent_hears_first_however_it_waits(victim, direction, is_crowded, mpk, tmp_path):
    by_urgency = list(WAYS[victim])[::direction]
    *servers, crowd, killer = entries_of(SPEC)
    killer["params"]["kills"] = victim
    mourners = [
        mourner(killer, name, 50 - by_urgency.index(name), **way)
        for name, way in WAYS[victim].items()
    ]
    components = [*servers, *mourners, killer, *[lowly(crowd)] * is_crowded]
    spec = write_spec({"components": components}, tmp_path, SPEC.parent / "interfaces")
    with booted(spec, mpk=mpk, icount=True) as system:
        system.wait_for(rf"\[{by_urgency[-1]}\] told at")
        console = system.console
    assert re.findall(r"(?m)^\[(\S+)\] told at", console) == by_urgency


def test_a_crowd_of_lowly_clients_delays_no_urgent_ones_news(tmp_path):
    def delay(name, is_crowded):
        (tmp_path / name).mkdir()
        *servers, crowd, killer = entries_of(SPEC)
        waiter = mourner(killer, "waiter", 50)
        components = [*servers, *[lowly(crowd)] * is_crowded, waiter, killer]
        spec = write_spec({"components": components}, tmp_path / name, SPEC.parent / "interfaces")
        with booted(spec, icount=True) as system:
            start = int(system.wait_for(r"from (\d+),")[1])
            return int(re.search(r"told at (\d+)", system.console)[1]) - start

    assert delay("crowded", True) < 1.05 * delay("alone", False)


def test_a_stop_looks_at_each_thread_once_whatever_it_waits_for(tmp_path):
    def cost(name, **params):
        (tmp_path / name).mkdir()
        *servers, crowd, killer = entries_of(SPEC)
        components = [*servers, crowd | {"params": params}, killer]
        spec = write_spec({"components": components}, tmp_path / name, SPEC.parent / "interfaces")
        with booted(spec, icount=True) as system:
            return int(system.wait_for(r"the stop took (\d+)\n")[1])

    assert cost("busy", chained=1, visitors=40) < 2 * cost("idle", chained=0, visitors=0)
