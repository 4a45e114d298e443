"""The same requests to Janus and to Debian's memcached get the same bytes back, CAS values too."""

import random
import re
from contextlib import ExitStack, contextmanager

import pytest

from tests.components.memcached.support import commands, debian
from tests.components.memcached.support.client import (
    FRAME,
    PORT,
    Datagrams,
    Stream,
    get_reply,
    serve,
    set_request,
)
from tests.support import variant

DATAGRAM_PAYLOAD = 1392
CLOCK_TOLERANCE = 10  # seconds: each server counts whole ones, from its own reading of the date
LAST = 0xFFFF  # the request id or opaque value of the request that marks a reply's end

# That thread holds items for a moment, and incr pads a number only in an item that nobody holds.
OPTIONS = "-m 64 -o no_lru_maintainer"


@pytest.fixture(scope="module")
def system(mpk, tmp_path_factory):
    folder = tmp_path_factory.mktemp("differential")
    yield from serve(variant("composer-specs/memcached.toml", folder, {"-m 64": OPTIONS}), mpk)


@pytest.fixture(scope="module")
def ports(system):
    with debian.memcached(*OPTIONS.split()) as port:
        yield system.ports[PORT], port


def ask_by_stream(stream, request):
    if not request.startswith(b"\x80"):
        stream.send(request + b"mn\r\n")
        return b"".join(iter(stream.line_before_end, b"MN\r\n"))
    stream.send(request + commands.binary_request(commands.BINARY_NOOP, opaque=LAST))
    reply = b""
    while True:
        header = stream.read(commands.BINARY_HEADER.size)
        *_, body_length, opaque, _ = commands.BINARY_HEADER.unpack(header)
        if opaque == LAST:
            return reply
        reply += header + stream.read(body_length)


def ask_by_datagram(datagrams, request):
    """Each datagram as it came, header and all."""
    datagrams.send(request)
    datagrams.socket.send(FRAME.pack(LAST, 0, 1, 0) + b"mn\r\n")
    end = FRAME.pack(LAST, 0, 1, 0) + b"MN\r\n"
    return list(iter(lambda: datagrams.socket.recv(1 << 16), end))


TRANSPORTS = {"tcp": (Stream, ask_by_stream), "udp": (Datagrams, ask_by_datagram)}


@contextmanager
def both(ports, transport):
    """Yields a function that asks each server, and returns Janus's reply and Debian's."""
    connect, ask = TRANSPORTS[transport]
    with ExitStack() as stack:
        ends = [stack.enter_context(connect(port)) for port in ports]
        yield lambda request: [ask(end, request) for end in ends]


def same(replies, request):
    ours, theirs = replies
    assert ours == theirs, request
    return ours


@pytest.mark.parametrize("count", [250, pytest.param(2500, marks=pytest.mark.long)])
@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.parametrize("generate", [commands.text, commands.meta, commands.binary])
def test_random_requests(ports, generate, transport, count):
    generator = random.Random(f"{generate.__name__} {transport} {count}")
    distinct = set()
    with both(ports, transport) as ask, both(ports, "tcp") as ask_aside:
        for i in range(count):
            if i % 10 == 0:  # a recent CAS value, so that some comparisons succeed
                cas = int(re.search(rb" c(\d+)", same(ask_aside(b"ms a 1 c\r\n1\r\n"), i))[1])
            request = generate(generator, cas + generator.randrange(2))
            distinct.add(repr(same(ask(request), request)))
    assert len(distinct) > count / 10


@pytest.mark.parametrize("datagram_count", [1, 2, 3, 11, 12, 23])
def test_udp_replies_near_a_multiple_of_the_frame_size(ports, datagram_count):
    """Eleven datagrams are also all that one of the tenant's exchanges has room for."""
    target = datagram_count * DATAGRAM_PAYLOAD
    requests = [b"get edge\r\n", b"mg edge v\r\n", commands.binary_request(0, b"edge")]
    with both(ports, "tcp") as store, both(ports, "udp") as ask:
        for request in requests:
            store(set_request(b"edge", bytes(target)))
            overhead = sum(len(each) - FRAME.size for each in ask(request)[1]) - target
            counts = set()
            for size in range(target - overhead - 2, target - overhead + 6):
                store(set_request(b"edge", random.Random(size).randbytes(size)))
                counts.add(len(same(ask(request), (request, size))))
            assert counts == {datagram_count, datagram_count + 1}


@pytest.mark.parametrize(
    "template",
    [b"set t 0 %d 1\r\nx\r\n", b"touch t %d\r\n", b"gat %d t\r\n", b"ms t 1 T%d\r\nx\r\n"],
    ids=lambda template: template.split()[0].decode(),
)
def test_odd_expiry_times_leave_the_same_time_to_live(ports, template):
    outcomes = set()
    with both(ports, "tcp") as ask:
        for expiry in commands.odd_expiries():
            same(ask(set_request(b"t", b"x") + template % expiry), expiry)
            outcomes.add(same(ask(b"get t\r\n"), expiry))
            ours, theirs = (re.findall(rb"HD t(-?\d+)", each) for each in ask(b"mg t t\r\n"))
            assert list(map(int, ours)) == pytest.approx(
                list(map(int, theirs)), abs=CLOCK_TOLERANCE
            )
    assert outcomes == {b"END\r\n", get_reply(b"t", b"x")}


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_gets_of_several_slices(ports, transport):
    generator = random.Random(transport)
    names = [b"get", b"gets", b"  get", b"gat 3600", b"gats  0 ", b"gat x", b"getss", b"gat"]
    counters = ["cmd_get", "get_hits", "get_misses", "cmd_touch", "touch_hits", "touch_misses"]
    with both(ports, transport) as ask, both(ports, "tcp") as ask_aside:
        ask_aside(b"stats reset\r\n" + set_request(b"a", b"1") + set_request(b"bb", b"22"))
        for _ in range(120):
            count = generator.choice([15, 16, 17, 32, 33, 48, 70])
            keys = generator.choices([b"a", b"bb", b"missing"], k=count)
            if generator.random() < 0.3:
                keys[generator.randrange(count)] = generator.choice([b"k" * 251, b"a\0", b" a"])
            line = b" ".join([generator.choice(names), *keys])
            request = line + generator.choice([b"\r\n", b"\n", b" \r\n", b"\r\nget a\r\n"])
            same(ask(request), request)
        ours, theirs = (
            [re.search(rb"STAT %s (\d+)" % name.encode(), reply)[1] for name in counters]
            for reply in ask_aside(b"stats\r\n")
        )
        assert ours == theirs


def test_a_gat_may_come_in_several_segments(ports):
    request = b"gat 0" + b" a" * 3000 + b"\r\n"
    with both(ports, "tcp") as ask:
        assert same(ask(set_request(b"a", b"1") + request), "gat").count(b"VALUE") == 3000


@pytest.mark.parametrize("size", [5000, 20_000, pytest.param(600_000, marks=pytest.mark.long)])
def test_numbers_in_chunks(ports, size):
    blanks = b" " * size
    binary_increment = commands.binary_request(5, b"n", extras=bytes(7) + b"\3" + bytes(12))
    requests = [b"incr n 1\r\n", b"ma n v c t\r\n", b"ma n C1\r\n", b"decr n 500\r\n"]
    # The reply to the mg holds the item while the incr runs.
    requests += [binary_increment, b"mg n v\r\nincr n 7\r\n"]
    with both(ports, "tcp") as ask, both(ports, "tcp") as ask_in_binary:
        for value in b"1" + blanks, blanks + b"99", b"0" * size + b"9", b"x" + blanks, b"1" * size:
            for request in requests:
                ask(set_request(b"n", value))
                same((ask_in_binary if request[0] == 0x80 else ask)(request), (value[:9], request))
                same(ask(b"gets n\r\n"), (value[:9], request))


def test_joining_values_at_the_size_where_chunks_begin(ports):
    """With its flags, the part that is added is larger than the result."""
    with Stream(ports[0]) as stream:
        largest = int(stream.stats(b"settings")["slab_chunk_max"])
    with both(ports, "tcp") as ask:
        for size in range(largest - 70, largest - 50):
            value = random.Random(size).randbytes(size).replace(b"\n", b".")
            for command in b"append", b"prepend":
                join = b"%s j 5 0 %d\r\n%s\r\n" % (command, size, value)
                same(ask(set_request(b"j", b"x") + join + b"get j\r\n"), (command, size))
