"""Short of room, a tenant serves its connections in turn."""

import random
import re
import socket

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
from tests.components.tenants.crowd import (
    LARGEST_VALUE,
    PATIENCE,
    REFUSAL,
    all_read,
    all_write_and_read,
    at_once,
    idle_connections,
    store,
)
from tests.components.tenants.specs import one_dense_tenant, one_lean_tenant
from tests.support import booted, run_system

long = pytest.mark.long


@pytest.fixture(scope="module", params=["memcached", "dense", pytest.param("edge", marks=long)])
def port(request, tmp_path_factory):
    spec = f"composer-specs/{request.param}.toml"
    if request.param == "dense":
        spec = one_dense_tenant(tmp_path_factory.mktemp("dense"))
    for system in serve(spec, mpk=True, tenants=7 if request.param == "edge" else 1):
        yield system.ports[PORT]


@pytest.fixture
def quiet_port(port):
    """Once the last test's connections have gone: this one is left, and that for datagrams."""
    with Stream(port) as stream:
        eventually(lambda: open_streams(stream) == 1)
    return port


def open_streams(stream):
    return sum(name.endswith(":state") for name in stream.stats(b"conns")) - 1


@pytest.mark.parametrize(
    ("readers", "size"),
    [(150, 100_000), (8, LARGEST_VALUE), pytest.param(200, LARGEST_VALUE, marks=long)],
)
def test_readers_of_a_large_value_are_all_served(quiet_port, readers, size):
    all_read(quiet_port, readers, *store(quiet_port, size))


@long
def test_writers_of_large_values_are_all_served(quiet_port):
    all_write_and_read(quiet_port, 150, size=100_000)


@pytest.mark.parametrize("clients", [20, pytest.param(150, marks=long)])
def test_pipelines_that_wait_lose_no_input(quiet_port, clients):
    """Each sends more than a window behind a long reply, and then closes its side."""
    key, value = store(quiet_port, 100_000)

    def converse(number, together):
        own = b"own-%d" % number, random.Random(number).randbytes(number % 4 * 15_000)
        with Stream(quiet_port) as stream:
            stream.socket.settimeout(PATIENCE)
            together()
            stream.send(b"get %s\r\n%sget %s\r\n" % (key, set_request(*own), own[0]))
            stream.socket.shutdown(socket.SHUT_WR)
            return stream.read() == get_reply(key, value) + b"STORED\r\n" + get_reply(*own)

    assert at_once(clients, converse) == [True] * clients


def test_idle_connections_are_served_or_refused_in_words(quiet_port):
    key, value = store(quiet_port, 20_000)
    with idle_connections(quiet_port, 1100) as streams:
        # Each asks, since one whose handshake lost its last segment hears nothing before that.
        streams.reverse()
        answers = [stream.ask(b"mn\r\n") for stream in streams]
        assert set(answers) == {b"MN\r\n", REFUSAL}
        served = [each for each, answer in zip(streams, answers, strict=True) if answer != REFUSAL]
        assert len(served) >= 240
        # A tenant that is full still has room for replies.
        for stream in served[:240]:
            stream.send(b"get %s\r\n" % key)
        for stream in served[:240]:
            stream.expect(b"", get_reply(key, value))
        with Datagrams(quiet_port) as datagrams:
            assert datagrams.ask(b"mn\r\n") == b"MN\r\n"

    def is_served():
        with Stream(quiet_port) as stream:
            return stream.ask(b"mn\r\n") == b"MN\r\n"

    eventually(is_served)


def test_the_largest_datagram_finds_room(quiet_port):
    value = random.Random(1).randbytes(65_000)
    with Datagrams(quiet_port) as datagrams:
        assert datagrams.ask(set_request(b"datagram", value)) == b"STORED\r\n"


def test_a_tenant_with_no_room_for_a_connection_says_how_much_it_needs(tmp_path):
    refused = run_system(one_lean_tenant(tmp_path, "148K"))
    more = int(re.search(r"no room for connections: .* at least (\d+)K more", refused.console)[1])
    assert refused.status == 1
    with booted(one_lean_tenant(tmp_path, f"{148 + more}K"), publish=[PORT]) as system:
        system.wait_for("serving memcached")
        all_read(system.ports[PORT], 4, *store(system.ports[PORT], 100_000))
