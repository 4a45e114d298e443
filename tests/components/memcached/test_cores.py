"""Tenants on several cores in one memcached at once."""

import re

import pytest

from tests.components.memcached.support.client import PORT, Datagrams, Stream, get_reply, serve
from tests.components.memcached.support.workload import Client, running
from tests.support import run_system, variant

EDGE_PORTS = range(PORT, PORT + 7)


@pytest.fixture(scope="module")
def system(mpk):
    yield from serve("composer-specs/edge.toml", mpk, ports=EDGE_PORTS, tenants=7)


def test_the_seven_tenants_of_the_edge_box_serve_their_own_items_at_once(system):
    clients = [Client(system.ports[port], f"client{port}") for port in EDGE_PORTS]
    with running(clients) as wait_for_steps:
        wait_for_steps(60)
    for client, port in zip(clients, EDGE_PORTS, strict=True):
        with Stream(system.ports[port]) as stream:
            stream.expect(b"get counter\r\n", get_reply(b"counter", b"%d" % client.increments))


def test_the_tenants_of_the_edge_box_are_strangers(system):
    with Stream(system.ports[PORT]) as owner, Datagrams(system.ports[PORT + 1]) as neighbour:
        owner.set(b"secret", b"value")
        assert neighbour.ask(b"flush_all\r\n") == b"OK\r\n"
        assert neighbour.ask(b"get secret\r\n") == b"END\r\n"
        assert neighbour.ask(b"stats cachedump 1 0\r\n") == b"END\r\n"
        assert neighbour.ask(b"stats reset\r\n") == b"RESET\r\n"
        owner.expect(b"get secret\r\n", get_reply(b"secret", b"value"))
        assert owner.stats()["cmd_set"] != "0"


@pytest.mark.parametrize(
    "rounds", [pytest.param(6000, id="short"), pytest.param(60000, marks=pytest.mark.long)]
)
def test_rivals_for_the_same_keys_see_only_whole_values(mpk, tmp_path, rounds):
    spec = variant(
        "tests/components/memcached/systems/rivals.toml",
        tmp_path,
        {"rounds = 1": f"rounds = {rounds}"},
    )
    result = run_system(spec, mpk=mpk, timeout=600)
    reports = re.findall(r"core (\d): (\d+) hits, (\d+) of others' values", result.console)
    assert sorted(core for core, _, _ in reports) == ["0", "1", "2"]
    assert all(int(hits) > int(others) > 0 for _, hits, others in reports)
    assert result.status == 0
