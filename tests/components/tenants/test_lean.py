"""A tenant with as little memory as those of dense-10000.toml."""

import random
import struct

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
    REFUSAL,
    all_read,
    all_write_and_read,
    idle_connections,
    store,
)
from tests.components.tenants.specs import one_lean_tenant

CONNECTIONS = 14
LARGEST_DATAGRAM = 6790 - 8


@pytest.fixture(scope="module")
def any_port(tmp_path_factory):
    for system in serve(one_lean_tenant(tmp_path_factory.mktemp("lean")), mpk=True):
        yield system.ports[PORT]


@pytest.fixture
def port(any_port):
    """Once the last test's connections have gone: this one is left, and that for datagrams."""

    def is_quiet():
        with Stream(any_port) as stream:
            return stream.ask(b"mn\r\n") != REFUSAL and stream.stats()["curr_connections"] == "2"

    eventually(is_quiet)
    return any_port


def test_connections_are_served_or_refused_in_words(port):
    with idle_connections(port, 60) as streams:
        answers = [stream.ask(b"mn\r\n") for stream in streams]
    assert set(answers) == {b"MN\r\n", REFUSAL}
    assert answers.count(b"MN\r\n") >= CONNECTIONS


def test_crowds_write_and_read_values_larger_than_the_tenant(port):
    all_write_and_read(port, CONNECTIONS // 2, size=200_000)


@pytest.mark.long
def test_readers_of_the_largest_value_are_all_served(port):
    all_read(port, CONNECTIONS // 2, *store(port, LARGEST_VALUE))


def test_a_pipeline_longer_than_its_buffer_is_answered_in_order(port):
    items = [(b"key-%d" % n, random.Random(n).randbytes(n * 7)) for n in range(150)]
    with Stream(port) as stream:
        stream.expect(
            b"".join(set_request(*each) + b"get %s\r\n" % each[0] for each in items),
            b"".join(b"STORED\r\n" + get_reply(*each) for each in items),
        )


def test_a_datagram_is_served_or_refused_in_words(port):
    value = random.Random(1).randbytes(LARGEST_DATAGRAM - len(b"set a 0 0 1234\r\n\r\n"))
    binary = struct.pack("!BBHBxHI4sQ", 0x80, 1, 1, 8, 0, 20_009, b"mine", 0) + bytes(20_009)
    with Datagrams(port) as client:
        for larger in value + b"x", bytes(65_000):
            refusal = client.ask(set_request(b"a", larger))
            assert refusal == b"SERVER_ERROR request too large for UDP\r\n"
        refusal = client.ask(binary)
        assert struct.unpack_from("!BB4xHI4s", refusal) == (0x81, 1, 3, len(refusal) - 24, b"mine")
        assert client.ask(set_request(b"a", value)) == b"STORED\r\n"
        assert client.ask(b"get a\r\n") == get_reply(b"a", value)
