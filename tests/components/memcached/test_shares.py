"""A keyspace keeps its share of the memory whatever its neighbours do, and may borrow the rest."""

import random
import re
from contextlib import ExitStack

import pytest

from tests.components.memcached.support import debian
from tests.components.memcached.support.client import (
    PORT,
    Datagrams,
    Stream,
    get_reply,
    serve,
    set_request,
)
from tests.support import run_system, variant

SPEC = "tests/components/memcached/systems/strangers.toml"
PORTS = range(PORT, PORT + 5)
CACHE_BYTES = 16 << 20
SHARE_BYTES = CACHE_BYTES // 64
LARGE = 100_000


@pytest.fixture(scope="module")
def system():
    yield from serve(SPEC, True, PORTS, tenants=len(PORTS))


@pytest.fixture
def streams(system):
    with ExitStack() as stack:
        opened = [stack.enter_context(Stream(system.ports[port])) for port in PORTS]
        for stream in opened:
            stream.expect(b"flush_all\r\nstats reset\r\n", b"OK\r\nRESET\r\n")
        yield opened


def overfill(stream, total=CACHE_BYTES * 3 // 2):
    """Returns the keys."""
    keys = [b"hog%d" % i for i in range(total // LARGE)]
    value = bytes(LARGE)
    stream.expect(b"".join(set_request(key, value) for key in keys), b"STORED\r\n" * len(keys))
    return keys


def fill_share(stream, seed):
    """With values of every size, so that no size class is ready for them."""
    generator = random.Random(seed)
    items, size = {}, 10
    while sum(map(len, items.values())) + size < SHARE_BYTES * 0.85:
        items[b"%d-%d" % (seed, size)] = generator.randbytes(size)
        size += size // 4
    for key, value in items.items():
        stream.set(key, value)
    return items


def assert_kept(stream, items):
    for key, value in items.items():
        stream.expect(b"get %s\r\n" % key, get_reply(key, value))
    assert stream.stats()["evictions"] == "0"


def test_a_neighbour_borrows_all_that_is_free_and_no_more(streams):
    early, hog, late, *_ = streams
    assert early.stats()["limit_maxbytes"] == str(SHARE_BYTES)
    kept = fill_share(early, 1)
    overfill(hog)
    stats = hog.stats()
    assert int(stats["evictions"]) > 0
    assert int(stats["bytes"]) > CACHE_BYTES * 0.95
    assert_kept(late, fill_share(late, 2))
    assert_kept(early, kept)


def test_half_sent_values_take_nothing_from_a_neighbour(system, streams):
    early, hog, late, *_ = streams
    kept = fill_share(early, 1)
    with ExitStack() as stack:
        for number in range(700):
            halfway = stack.enter_context(Stream(system.ports[PORTS[1]]))
            halfway.expect(b"mn\r\nset p%d 0 0 400000\r\n" % number, b"MN\r\n")
        assert int(hog.stats()["curr_connections"]) > 700
        assert_kept(late, fill_share(late, 2))
        assert_kept(early, kept)


def test_a_neighbours_unread_replies_leave_room_for_requests(system, streams):
    """All at once, the hogs' replies would take more buffers than memcached has memory."""
    with ExitStack() as stack:
        for hog in 0, 1, 3:
            streams[hog].set(b"k", bytes(LARGE))
            for keys in 12_000, 6000, 3000, 1500, 700, 300:
                stalled = stack.enter_context(Stream(system.ports[PORTS[hog]], 4096))
                assert stalled.ask(b"get" + b" k" * keys + b"\r\n").startswith(b"VALUE")
        assert_kept(streams[2], fill_share(streams[2], 2))


def test_a_borrower_that_holds_its_items_unread_loses_that_connection(tmp_path):
    """Two shares of 8M, so that more is owed than may be overdrawn."""
    changes = {"count = 3": "count = 1", "count = 60": 'count = 1\nkeyspace = "tenant-0"'}
    changes['"80M"'] = '"36M"'
    ports = (PORT, PORT + 3)
    for system in serve(variant(SPEC, tmp_path, changes), True, ports, tenants=3):
        owed, hog = (system.ports[port] for port in ports)
        with Stream(owed) as victim, Stream(hog) as filler, ExitStack() as stack:
            keys = [b"hog%d" % number for number in range(16)]
            for key in keys:
                filler.set(key, bytes(1_000_000))
            # One slice each. Its first items fill the buffers on the way, and the rest stay held.
            for order in keys, keys[::-1]:
                stalled = stack.enter_context(Stream(hog, 4096))
                stalled.expect(b"get %s\r\n" % b" ".join(order), b"VALUE hog")
            filler.expect(b"flush_all\r\n", b"OK\r\n")
            items = {b"k%d" % i: bytes([i]) * LARGE for i in range(80)}
            for key, value in items.items():
                victim.set(key, value)
            assert_kept(victim, items)
            # The filler's, and each tenant's for datagrams.
            assert filler.stats()["curr_connections"] == "3"


def test_a_set_that_runs_out_of_memory_midway_leaves_no_old_value(tmp_path):
    """Under -M nothing is evicted, so nothing is lent."""
    spec = variant(SPEC, tmp_path, {"-t 2": "-t 2 -M"})
    for system in serve(spec, True, PORTS, tenants=len(PORTS)):
        with Stream(system.ports[PORT]) as stream:
            kept = fill_share(stream, 1)
            stream.set(b"k", b"old")
            stream.expect(b"verbosity 1\r\n", b"OK\r\n")
            assert stream.ask(set_request(b"k", bytes(SHARE_BYTES))).startswith(b"SERVER_ERROR")
            stream.expect(b"get k\r\n", b"END\r\n")
            assert_kept(stream, kept)
        system.wait_for(r"keyspace 0: no memory for an item")


class Model:
    """One keyspace, reached through any of its tenants."""

    def __init__(self, generator, ends, is_greedy):
        self.random, self.ends, self.is_greedy = generator, ends, is_greedy
        self.items = {}
        self.hits = 0

    def has_room(self, size):
        cost = sum(len(value) * 1.06 + 200 for value in self.items.values())
        return self.is_greedy or cost + size * 1.06 + 200 < SHARE_BYTES

    def step(self):
        stream, datagrams = self.random.choice(self.ends)
        key = b"k%d" % self.random.randrange(150)
        value = self.random.randbytes(int(2 ** self.random.uniform(0, 14)))
        old = self.check(stream, key)
        ask = self.random.choice([stream.ask, datagrams.ask]) if len(value) < 1000 else stream.ask
        action = self.random.random()
        if action < 0.003:
            assert ask(b"flush_all\r\n") == b"OK\r\n"
            self.items.clear()
        elif action < 0.1 or not self.has_room(2 * len(value) + len(old or b"")):
            assert ask(b"md %s\r\n" % key) == (b"NF\r\n" if old is None else b"HD\r\n")
            self.items.pop(key, None)
        elif action < 0.3 and old is not None:
            assert ask(b"ms %s %d MP\r\n%s\r\n" % (key, len(value), value)) == b"HD\r\n"
            self.items[key] = value + old
        else:
            assert ask(set_request(key, value)) == b"STORED\r\n"
            self.items[key] = value

    def check(self, stream, key):
        line = stream.ask(b"mg %s v\r\n" % key)
        found = None if line == b"EN\r\n" else stream.read(int(line[3:]) + 2)[:-2]
        if found is None and self.is_greedy:
            self.items.pop(key, None)
        assert found == self.items.get(key), key
        self.hits += found is not None
        return found


@pytest.mark.parametrize("steps", [1000, pytest.param(10_000, marks=pytest.mark.long)])
def test_random_requests_of_several_tenants_agree_with_a_model(system, streams, steps):
    generator = random.Random(steps)
    with ExitStack() as stack:
        ends = [
            (stream, stack.enter_context(Datagrams(system.ports[port])))
            for stream, port in zip(streams, PORTS, strict=True)
        ]
        models = [
            Model(generator, ends[:1], is_greedy=False),
            Model(generator, ends[1:2], is_greedy=True),
            Model(generator, ends[3:], is_greedy=False),
        ]
        overfill(streams[2])
        for step in range(steps):
            generator.choice(models).step()
            if step % 20 == 0:  # this takes back whatever the others have borrowed or freed
                streams[2].set(b"more%d" % step, bytes(LARGE))
        for model in models:
            for key in list(model.items):
                model.check(model.ends[0][0], key)
            assert model.hits > steps / 20


@pytest.mark.parametrize(
    ("rounds", "options"),
    [
        (2500, ""),
        pytest.param(30_000, "", marks=pytest.mark.long),
        pytest.param(5000, "-C -o no_modern,track_sizes", marks=pytest.mark.long),
    ],
)
def test_typed_clients_on_several_cores_keep_their_own_items(tmp_path, rounds, options):
    changes = {"rounds = 1": f"rounds = {rounds}", "-t 3": f"-t 3 {options}"}
    spec = variant("tests/components/memcached/systems/churn.toml", tmp_path, changes)
    result = run_system(spec, timeout=900)
    reports = re.findall(r"\[(\w+)-\d\] (\d+) hits, (\d+) lost", result.console)
    assert (result.status, len(reports)) == (0, 6), result.console
    for kind, hits, lost in reports:
        assert int(hits) > 100
        assert (int(lost) == 0) == (kind == "modest")


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    """The manual's private memcached."""
    changes = {'params = {options = "-m 64"}': 'memory = "16M"\nparams = {options = "-m 4"}'}
    spec = variant("composer-specs/memcached.toml", tmp_path_factory.mktemp("private"), changes)
    yield from serve(spec, mpk=True)


def count_kept(port, sizes):
    with Stream(port) as stream:
        stream.expect(b"flush_all\r\n", b"OK\r\n")
        for first in range(0, len(sizes), 500):
            batch = list(enumerate(sizes))[first : first + 500]
            requests = b"".join(set_request(b"%05d" % i, bytes(size)) for i, size in batch)
            stream.expect(requests, b"STORED\r\n" * len(batch))
        kept = 0
        for first in range(0, len(sizes), 500):
            numbers = range(first, min(first + 500, len(sizes)))
            stream.send(b"".join(b"mg %05d q\r\n" % i for i in numbers) + b"mn\r\n")
            kept += len(list(iter(stream.line_before_end, b"MN\r\n")))
        return kept


@pytest.mark.parametrize(
    "sizes",
    [
        pytest.param([int(80 * 1.25**i) for i in range(40)], id="growing"),
        pytest.param([1000] * 5000, id="too many"),
        pytest.param([1_000_000] * 6, id="too large"),
        pytest.param([20] * 60_000, id="tiny", marks=pytest.mark.long),
    ],
)
def test_a_small_instance_keeps_as_much_as_debians(private, sizes):
    with debian.memcached("-m", 4) as port:
        theirs = count_kept(port, sizes)
    assert count_kept(private.ports[PORT], sizes) >= theirs >= min(len(sizes), 3)
    assert "[memcached]" not in private.console
