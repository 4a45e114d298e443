"""Several tenants and ports, the params, and memcached's background threads."""

import socket
from contextlib import ExitStack, contextmanager

import pytest

from tests.components.memcached.support.client import (
    PORT,
    Datagrams,
    Stream,
    eventually,
    get_reply,
    serve,
    set_request,
)
from tests.support import ROOT, variant

PORTS = (PORT, PORT + 1, PORT + 2)


@pytest.fixture(scope="module")
def system(mpk):
    yield from serve("tests/components/memcached/systems/shared.toml", mpk, ports=PORTS, tenants=2)


def fill(stream, prefix, count, value, expiry=0):
    requests = (
        set_request(b"%s%d" % (prefix, i), value, expiry, b" noreply") for i in range(count)
    )
    stream.expect(b"".join(requests) + b"mn\r\n", b"MN\r\n")


def test_every_port_serves_the_same_cache(system, stream):
    system.wait_for(r"^\[first\] serving memcached on TCP and UDP ports 11211, 11212$")
    stream.set(b"common", b"value")
    for port in system.ports.values():
        with Stream(port) as other, Datagrams(port) as datagrams:
            other.expect(b"get common\r\n", get_reply(b"common", b"value"))
            assert datagrams.ask(b"get common\r\n") == get_reply(b"common", b"value")


def test_a_tenant_at_its_limit_refuses_and_the_other_serves(system, port):
    with Stream(system.ports[PORTS[2]]) as neighbour:
        # Each tenant has one more connection, for datagrams.
        eventually(lambda: neighbour.stats()["curr_connections"] == "3")
        with ExitStack() as stack:
            for _ in range(7):
                stack.enter_context(Stream(port)).expect(b"mn\r\n", b"MN\r\n")
            with Stream(port) as refused:
                assert refused.read() == b"ERROR Too many open connections\r\n"
            with Stream(system.ports[PORTS[2]]) as served:
                assert served.stats()["rejected_connections"] == "1"
        eventually(lambda: neighbour.stats()["curr_connections"] == "3")


def test_no_tenant_can_take_anothers_part_of_the_connections(tmp_path):
    changes = {"-t 2": "-t 2 -c 23", "connections = 8": "connections = 100"}
    spec = variant(ROOT / "tests/components/memcached/systems/shared.toml", tmp_path, changes)
    with contextmanager(serve)(spec, True, ports=PORTS, tenants=2) as system, ExitStack() as stack:
        # Of 20, each has 5, and 10 are common. Each tenant uses one for datagrams.
        for port, count in ((PORTS[0], 14), (PORTS[2], 4)):
            for _ in range(count):
                stack.enter_context(Stream(system.ports[port])).expect(b"mn\r\n", b"MN\r\n")
            with Stream(system.ports[port]) as refused:
                assert refused.read() == b"ERROR Too many open connections\r\n"


def test_watch_follows_another_connection_until_it_closes(port, stream):
    with Stream(port) as watcher:
        assert watcher.ask(b"watch mutations\r\n") == b"OK\r\n"
        stream.set(b"watched", b"x")
        assert b"type=item_store key=watched status=stored" in watcher.readline()
        eventually(lambda: stream.stats()["log_watchers"] == "1")
    eventually(lambda: stream.stats()["log_watchers"] == "0")


def test_admin_commands_are_still_refused_by_datagram(datagrams):
    assert datagrams.ask(b"watch\r\n") == b"CLIENT_ERROR admin commands not allowed\r\n"


def test_metadump_lists_every_key_and_gives_the_connection_back(stream):
    fill(stream, b"dump", 2000, b"x")
    lines = []

    def started():
        lines[:] = [stream.ask(b"lru_crawler metadump hash\r\n")]
        return not lines[0].startswith(b"BUSY")

    eventually(started)
    stream.send(b"mn\r\n")
    stream.socket.shutdown(socket.SHUT_WR)
    lines += stream.read().splitlines()
    assert lines[-2:] == [b"END", b"MN"]
    assert {b"key=dump%d" % i for i in range(2000)} <= {line.split()[0] for line in lines}


def test_the_crawler_reclaims_expired_items(stream):
    before = int(stream.stats()["curr_items"])
    fill(stream, b"brief", 100, b"x", expiry=1)

    def reclaimed():
        stream.ask(b"lru_crawler crawl all\r\n")
        return int(stream.stats()["curr_items"]) <= before

    eventually(reclaimed)
    assert int(stream.stats()["reclaimed"]) > 0


def test_commands_that_would_change_nothing_are_refused(stream):
    assert stream.ask(b"slabs reassign 1 2\r\n").startswith(b"NOSPARE")
    for command in b"slabs automove 1", b"lru mode flat":
        assert stream.ask(command + b"\r\n").startswith(b"CLIENT_ERROR this memcached has no slabs")


def test_the_oldest_items_are_evicted_unless_they_were_read(stream):
    value = bytes(10_000)
    fill(stream, b"early", 200, value)
    stream.expect(b"mg early1\r\n", b"HD\r\n")
    fill(stream, b"bulk", 300, value)
    assert int(stream.stats()["evictions"]) > 0
    stream.expect(b"mg early0\r\nmg early1\r\nmg early2\r\n", b"EN\r\nHD\r\nEN\r\n")
    stream.expect(b"get bulk299\r\n", get_reply(b"bulk299", value))
