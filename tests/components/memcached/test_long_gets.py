"""Long gets are served in turn by a memcached with little memory, whatever a neighbour leaves."""

from contextlib import ExitStack

import pytest

from tests.components.memcached.support.client import PORT, Datagrams, Stream, eventually, serve
from tests.components.memcached.support.long_gets import all_get, leave_unread

PORTS = (PORT, PORT + 1)
LONG = pytest.mark.long


@pytest.fixture(scope="module")
def system():
    yield from serve("tests/components/memcached/systems/private.toml", True, PORTS, tenants=2)


@pytest.fixture
def neighbour(system):
    return system.ports[PORTS[1]]


@pytest.mark.parametrize(
    ("keys", "clients"), [(5000, 1), (500, 10), (300, 150), pytest.param(10_000, 40, marks=LONG)]
)
def test_prompt_readers_get_every_value(port, keys, clients):
    all_get(port, keys, clients, rounds=2)


@pytest.mark.parametrize("clients", [6, pytest.param(30, marks=LONG)])
def test_lines_that_do_not_fit_together_take_turns(port, clients):
    """Each needs a buffer of 1M, and all that connections may hold is about 3M."""
    all_get(port, 2400, clients, padding=b"k" * 240)


def test_a_long_get_by_datagram(port, stream):
    stream.set(b"last", b"x")
    before = int(stream.stats()["get_misses"])
    with Datagrams(port) as datagrams:
        datagrams.send(b"get" + b" m" * 10_000 + b"\r\n")
        eventually(lambda: int(stream.stats()["get_misses"]) == before + 10_000)


def test_unread_replies_hold_a_slice_each_and_harm_nobody(port, neighbour):
    with ExitStack() as stack, Stream(neighbour) as careless:
        unread = leave_unread(stack, neighbour, [8000] * 3 + [1000] * 4 + [200] * 6)
        for stream in unread:
            assert stream.readline() == b"VALUE b 0 10000\r\n"
        assert int(careless.stats()["response_obj_count"]) <= 16 * len(unread) + 1
        all_get(port, 5000, 2)
        for stream in unread:
            assert len(stream.read(300_000)) == 300_000


@LONG
def test_stalled_connections_make_way_for_those_that_wait(port, neighbour):
    """About 60 of them fill what a client can have beyond its own part."""
    with ExitStack() as stack:
        modest = leave_unread(stack, port, [1000])[0]
        assert modest.readline() == b"VALUE b 0 10000\r\n"
        unread = leave_unread(stack, neighbour, [1000] * 100)
        all_get(port, 5000, 1)
        for stream in unread:
            assert stream.readline() == b"VALUE b 0 10000\r\n"
        all_get(neighbour, 1000, 3)
        # It has stalled for the longest, but its tenant is within its own part.
        assert len(modest.read(2_000_000)) == 2_000_000
