"""The aggregating tenant, and tenants with a memcached of their own."""

import random
import socket
from contextlib import ExitStack, closing

import pytest
from pymemcache.client.base import Client

from composer.plan.system import read_system
from tests.components.memcached.support.client import (
    FRAME,
    PATIENCE,
    PORT,
    Datagrams,
    Stream,
    get_reply,
    serve,
)
from tests.components.tenants.crowd import all_read
from tests.support import run_host_c, variant

AGGREGATING, PRIVATE = PORT + 1, PORT + 2
TOO_LARGE = b"SERVER_ERROR aggregate too large\r\n"
SIZES = {b"empty": 0, b"one": 1, b"ten": 10, b"usual": 135, b"frame": 1400, b"large": 30_000}
VALUES = {key: random.Random(size).randbytes(size) for key, size in SIZES.items()}


@pytest.fixture(scope="module")
def system(mpk):
    ports = (PORT, AGGREGATING, PRIVATE)
    yield from serve("tests/components/memcached/systems/aggregate.toml", mpk, ports, tenants=3)


@pytest.fixture(scope="module")
def aggregating(system):
    with Stream(system.ports[PORT]) as stream:
        for key, value in {**VALUES, b"huge": bytes(70_000)}.items():
            stream.set(key, value)
    return system.ports[AGGREGATING]


def expected(names):
    found = [name for name in names if all(key in VALUES for key in name.split(b","))]
    blocks = [get_reply(name, b"".join(map(VALUES.get, name.split(b",")))) for name in found]
    return b"".join(block.removesuffix(b"END\r\n") for block in blocks) + b"END\r\n"


def test_a_stock_client_gets_several_items_as_one(aggregating, stream):
    before = int(stream.stats()["get_hits"])
    with closing(Client(("127.0.0.1", aggregating), timeout=PATIENCE)) as client:
        assert client.get("ten,usual,ten") == VALUES[b"ten"] + VALUES[b"usual"] + VALUES[b"ten"]
        assert int(stream.stats()["get_hits"]) == before + 3
        assert client.get_many(["one,empty", "one,absent"]) == {"one,empty": VALUES[b"one"]}


def test_random_requests_by_datagram_and_in_a_pipeline(aggregating):
    generator = random.Random(1)
    keys = [*VALUES, b"absent", b""]
    requests = [
        [b",".join(generator.sample(keys, generator.randint(2, 5))) for _ in range(count)]
        for count in [1, 2] * 30
    ]
    lines = [b"get %s\r\n" % b" ".join(names) for names in requests]
    replies = [expected(names) for names in requests]
    with Datagrams(aggregating) as datagrams, Stream(aggregating) as stream:
        assert [datagrams.ask(line) for line in lines] == replies
        stream.send(b"".join(lines) + b"get unfinished")
        stream.socket.shutdown(socket.SHUT_WR)
        assert stream.read() == b"".join(replies)


def test_a_request_may_be_split_anywhere(aggregating):
    request = b"get one,ten\r\n"
    with Stream(aggregating) as stream:
        for cut in range(1, len(request)):
            stream.expect(b"get absent\n" + request[:cut], b"END\r\n")
            stream.expect(request[cut:], expected([b"one,ten"]))


def test_bad_requests(aggregating):
    with Stream(aggregating) as stream, Datagrams(aggregating) as datagrams:
        datagrams.socket.send(b"\0\1\0")
        datagrams.socket.send(FRAME.pack(9, 0, 2, 0) + b"get one\r\n")
        datagrams.send(b"get one")
        for ask in stream.ask, datagrams.ask:
            assert ask(b"delete one\r\n") == ask(b"\r\n") == ask(b"get\r\n") == b"ERROR\r\n"
            assert ask(b"get %s\r\n" % (b"k" * 251)) == b"CLIENT_ERROR bad command line format\r\n"
            assert ask(b"get huge\r\n") == ask(b"get large,large,large\r\n") == TOO_LARGE
            assert ask(b"get large large large\r\n") == TOO_LARGE
    for ending in b"quit\r\nget one\r\n", b"k" * 2049:
        with Stream(aggregating) as stream:
            stream.send(b"get absent\r\n" + ending)
            assert stream.read() == b"END\r\n"


def test_a_tenant_with_its_own_memcached_shares_nothing(system, stream):
    with Stream(system.ports[PRIVATE]) as private:
        stream.set(b"key", b"shared")
        private.expect(b"get key\r\n", b"END\r\n")
        private.set(b"key", b"private")
        private.expect(b"get key\r\nflush_all\r\n", get_reply(b"key", b"private") + b"OK\r\n")
        stream.expect(b"get key\r\n", get_reply(b"key", b"shared"))


def test_random_input_cut_anywhere_under_sanitizers():
    assert (
        int(run_host_c(["tests/components/memcached/host/aggregator.c"])) > 1_000_000
    )  # bytes compared


def test_more_readers_than_there_is_room_for_are_served_in_turn(aggregating):
    all_read(aggregating, 150, b"large,large", VALUES[b"large"] * 2)


@pytest.mark.long
def test_peers_that_never_read_give_way_when_their_replies_fill_the_memory(tmp_path):
    smaller = {f"ports = [{AGGREGATING}]": f'ports = [{AGGREGATING}]\nmemory = "1M"'}
    spec = variant("tests/components/memcached/systems/aggregate.toml", tmp_path, smaller)
    for system in serve(spec, True, (PORT, AGGREGATING), tenants=3):
        port = system.ports[AGGREGATING]
        with Stream(system.ports[PORT]) as stream, ExitStack() as stack:
            stream.set(b"large", VALUES[b"large"])
            for _ in range(12):
                stack.enter_context(Stream(port, 4096)).send(b"get large,large\r\n" * 200)
            for _ in range(200):
                all_read(port, 1, b"large,large", VALUES[b"large"] * 2)


@pytest.mark.parametrize(("mine", "theirs"), [("", ""), ("a", ""), ("a", "b"), ("a", "a")])
def test_a_keyspace_that_nobody_fills_is_pointed_out(tmp_path, mine, theirs):
    spec = tmp_path / "system.toml"
    text = '[[components]]\nname = "memcached"\nimg = "memcached"\n'
    for img, keyspace in ("aggregating-tenant", mine), ("memcached-tenant", theirs):
        text += f'[[components]]\nname = "{img}"\nimg = "{img}"\ndeps = ["memcached"]\n'
        text += f'keyspace = "{keyspace}"\n' * bool(keyspace)
    spec.write_text(text)
    notes = [note for note in read_system(spec).notes if 'the same keyspace = "NAME"' in note]
    assert len(notes) == (0 if mine == theirs == "a" else 1)
