"""A tenant sees and changes nothing of its neighbours, unless the spec says that they share."""

from contextlib import ExitStack, closing

import pytest
from pymemcache.client.base import Client

from composer.host.sources import SERIES
from tests.components.memcached.support import commands
from tests.components.memcached.support.client import (
    PATIENCE,
    PORT,
    Datagrams,
    Stream,
    eventually,
    get_reply,
    serve,
)
from tests.support import variant

SPEC = "tests/components/memcached/systems/strangers.toml"
PORTS = range(PORT, PORT + 5)
GET, SET, DELETE, FLUSH, STAT = 0x00, 0x01, 0x04, 0x08, 0x10
NOT_FOUND = 1
HAS_MGDUMP_AND_E = SERIES["memcached"] != "1.6.18"
CLOCKS = ("time", "uptime", "age", "secs_since_last_cmd")


@pytest.fixture(scope="module")
def system(mpk):
    yield from serve(SPEC, mpk, PORTS, tenants=len(PORTS))


@pytest.fixture
def ports(system):
    return [system.ports[port] for port in PORTS]


@pytest.fixture
def streams(ports):
    with ExitStack() as stack:
        opened = [stack.enter_context(Stream(port)) for port in ports]
        for stream in opened:
            stream.expect(b"flush_all\r\nstats reset\r\n", b"OK\r\nRESET\r\n")
        yield opened


def binary(stream, opcode, key=b"", extras=b"", value=b""):
    """The status and the body."""
    lengths = (len(key), len(extras), 0, len(extras + key + value))
    stream.send(commands.BINARY_HEADER.pack(0x80, opcode, *lengths, 0, 0) + extras + key + value)
    header = commands.BINARY_HEADER.unpack(stream.read(commands.BINARY_HEADER.size))
    return header[4], stream.read(header[5])


def listing(stream, request):
    stream.send(request + b"\r\n")
    return sorted(iter(stream.line_before_end, b"END\r\n"))


def test_stock_clients_have_their_own_keys_of_any_length(ports):
    with ExitStack() as stack:
        clients = [
            stack.enter_context(closing(Client(("127.0.0.1", port), timeout=PATIENCE)))
            for port in ports[:4]
        ]
        for key in "k", "k" * 250:
            for number, client in enumerate(clients):
                assert client.add(key, b"%d" % number, noreply=False)
            assert [client.get(key) for client in clients] == [b"0", b"1", b"2", b"3"]
            assert clients[1].delete(key, noreply=False)
            assert [client.get(key) for client in clients] == [b"0", None, b"2", b"3"]


def test_no_command_reaches_a_neighbours_item(streams, ports):
    mine, other, *_ = streams
    mine.set(b"k", b"1")
    misses = {
        b"get k": b"END", b"gets k": b"END", b"gat 1 k": b"END", b"gats 1 k": b"END",
        b"touch k 1": b"NOT_FOUND", b"incr k 1": b"NOT_FOUND", b"decr k 1": b"NOT_FOUND",
        b"delete k": b"NOT_FOUND", b"cas k 0 0 1 1\r\nx": b"NOT_FOUND",
        b"append k 0 0 1\r\nx": b"NOT_STORED", b"prepend k 0 0 1\r\nx": b"NOT_STORED",
        b"replace k 0 0 1\r\nx": b"NOT_STORED", b"ms k 1 MA\r\nx": b"NS",
        b"mg k v": b"EN", b"mg aw== b v": b"EN", b"me k": b"EN", b"md k": b"NF", b"ma k": b"NF",
        b"stats cachedump 1 0": b"END", b"flush_all": b"OK",
    }  # fmt: skip
    with Datagrams(ports[1]) as datagrams, Stream(ports[1]) as by_binary:
        for request, reply in misses.items():
            assert other.ask(request + b"\r\n") == reply + b"\r\n", request
            assert datagrams.ask(request + b"\r\n") == reply + b"\r\n", request
        assert binary(by_binary, GET, b"k")[0] == binary(by_binary, DELETE, b"k")[0] == NOT_FOUND
        assert binary(by_binary, SET, b"k", bytes(8), b"2")[0] == 0
        other.expect(b"get k\r\n", get_reply(b"k", b"2"))
        assert binary(by_binary, FLUSH)[0] == 0
    other.expect(b"get k\r\n", b"END\r\n")
    mine.expect(b"mg k v t h\r\n", b"VA 1 t-1 h0\r\n1\r\n")


def test_tenants_that_name_a_keyspace_share_it(streams):
    namesake, _, _, first, second = streams
    first.set(b"k", b"ours")
    second.expect(b"get k\r\n", get_reply(b"k", b"ours"))
    namesake.expect(b"get k\r\n", b"END\r\n")
    assert (first.stats()["get_hits"], second.stats()["cmd_set"]) == ("1", "1")
    second.expect(b"flush_all\r\n", b"OK\r\n")
    first.expect(b"get k\r\n", b"END\r\n")


@pytest.mark.skipif(not HAS_MGDUMP_AND_E, reason="this memcached chooses all CAS values")
def test_a_flush_goes_by_order_whatever_cas_a_client_chose(streams):
    mine, other, *_ = streams
    other.set(b"early", b"v")
    mine.expect(
        b"ms early 1 E999999999\r\nx\r\nflush_all\r\nms late 1 E1\r\ny\r\n"
        b"mg early v\r\nmg late c v\r\n",
        b"HD\r\nOK\r\nHD\r\nEN\r\nVA 1 c1\r\ny\r\n",
    )
    other.expect(b"get early\r\n", get_reply(b"early", b"v"))


def test_a_new_connection_inherits_no_cas_from_a_neighbours(streams, ports):
    """memcached uses a closed connection's structure again, and the latest first."""
    mine, other, *_ = streams
    with Stream(ports[1]) as theirs:
        binary(theirs, SET, b"k", bytes(8), b"v")
        with_it = int(other.stats()["curr_connections"])
    eventually(lambda: int(other.stats()["curr_connections"]) < with_it)
    with Stream(ports[0]) as fresh:
        before = int(mine.ask(b"ms k 1 c\r\nv\r\n")[4:])
        fresh.set(b"k", b"v")
        assert fresh.ask(b"mg k c\r\n") == b"HD c%d\r\n" % (before + 1)


def test_a_delayed_flush_is_the_keyspaces_own(streams):
    mine, other, third, *_ = streams
    for stream in streams:
        stream.set(b"k", b"v")
    mine.expect(b"flush_all 3\r\nmg k\r\n", b"OK\r\nHD\r\n")
    # In one cache, this would call the first flush off.
    third.expect(b"flush_all 1000\r\n", b"OK\r\n")
    eventually(lambda: mine.ask(b"mg k\r\n") == b"EN\r\n")
    assert other.ask(b"mg k\r\n") == third.ask(b"mg k\r\n") == b"HD\r\n"


def test_cas_values_do_not_count_a_neighbours_stores(streams):
    mine, other, *_ = streams
    before = int(mine.ask(b"ms k 1 c\r\nx\r\n").removeprefix(b"HD c"))
    other.set(b"k", b"v")
    assert mine.ask(b"ms k 1 c\r\nx\r\n") == b"HD c%d\r\n" % (before + 1)


def everything_shown(stream):
    groups = [b"", b"settings", b"items", b"slabs", b"sizes", b"conns"]
    shown = {
        (group, name): value
        for group in groups
        for name, value in stream.stats(group).items()
        if name.rpartition(":")[2] not in CLOCKS
    }
    # Asking changes these.
    traffic = [int(shown.pop((b"", name))) for name in ("bytes_read", "bytes_written")]
    dumps = [listing(stream, each) for each in (b"stats cachedump 1 0", b"stats detail dump")]
    return traffic, shown, dumps


def test_no_statistic_changes_with_what_a_neighbour_does(streams, ports):
    mine, other, *_ = streams
    mine.expect(b"stats detail on\r\n", b"OK\r\n")
    assert mine.ask(b"stats sizes_enable\r\n") == b"STAT sizes_status enabled\r\n"
    mine.set(b"mine:1", b"v")
    # Those of earlier tests have been flushed and closed, and must be gone.
    eventually(lambda: [mine.stats()[n] for n in ("curr_items", "curr_connections")] == ["1", "2"])
    traffic, *before = everything_shown(mine)
    assert before[0][b"items", "items:1:number"] == before[0][b"sizes", "96"] == "1"
    assert before[1] == [
        [b"ITEM mine:1 [1 b; 0 s]\r\n"],
        [b"PREFIX mine get 0 hit 0 set 1 del 0\r\n"],
    ]

    with Stream(ports[1]) as halfway, Stream(ports[1]) as by_binary:
        halfway.expect(b"mn\r\nset half 0 0 9\r\n", b"MN\r\n")
        other.expect(b"verbosity 1\r\nstats detail on\r\n", b"OK\r\nOK\r\n")
        for size in 1, 1000, 100_000:
            other.set(b"other:%d" % size, bytes(size))
            other.expect(b"get other:%d\r\n" % size, get_reply(b"other:%d" % size, bytes(size)))
        assert other.ask(b"stats sizes_disable\r\n") == b"STAT sizes_status disabled\r\n"
        other.expect(
            b"stats detail off\r\nflush_all 9\r\nstats reset\r\n", b"OK\r\nOK\r\nRESET\r\n"
        )
        assert (
            binary(by_binary, STAT, b"reset") == binary(by_binary, STAT, b"detail off") == (0, b"")
        )
        later_traffic, *after = everything_shown(mine)
    assert after == before
    assert all(
        0 < later - earlier < 10_000 for earlier, later in zip(traffic, later_traffic, strict=True)
    )
    other.expect(b"verbosity 0\r\n", b"OK\r\n")
    mine.expect(b"stats detail off\r\n", b"OK\r\n")


def test_prefixes_past_the_limit_are_counted_together(streams):
    stream = streams[2]
    stream.expect(b"stats detail on\r\n", b"OK\r\n")
    stream.expect(b"get%s\r\n" % b"".join(b" p%d:k" % i for i in range(100)), b"END\r\n")
    lines = listing(stream, b"stats detail dump")
    assert (len(lines), lines[0]) == (65, b"PREFIX : get 36 hit 0 set 0 del 0\r\n")
    stream.expect(b"stats detail off\r\n", b"OK\r\n")


def test_not_even_an_admin_lists_or_watches_a_neighbours_keys(tmp_path):
    spec = variant(SPEC, tmp_path, {'-t 2"': '-t 2", admin = true'})
    for system in serve(spec, True, PORTS, tenants=len(PORTS)):
        with Stream(system.ports[PORT]) as admin:
            for request in b"watch", b"lru_crawler metadump all", b" lru_crawler  metadump hash":
                assert b"among several keyspaces" in admin.ask(request + b"\r\n")
            refusal = b"among several keyspaces" if HAS_MGDUMP_AND_E else b"ERROR"
            assert refusal in admin.ask(b"lru_crawler mgdump all\r\n")
            admin.expect(b"cache_memlimit 32\r\n", b"OK\r\n")
            assert admin.ask(b"cache_memlimit 64\r\n").startswith(b"MEMLIMIT_ADJUST_FAILED")
            assert admin.stats()["limit_maxbytes"] == str((32 << 20) // 64)
