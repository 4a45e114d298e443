"""Whatever its neighbours read, and however slowly, a request is served or refused in words."""

import select
import struct
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import pytest

from tests.components.memcached.support.client import (
    PATIENCE,
    PORT,
    Stream,
    eventually,
    get_reply,
    serve,
    set_request,
)
from tests.components.memcached.support.long_gets import all_get, leave_unread
from tests.support import variant

pytestmark = pytest.mark.long

SPEC = "tests/components/memcached/systems/private.toml"
REFUSAL = b"SERVER_ERROR out of memory reading request\r\n"
REASON = b"out of memory reading request"
# Magic, opcode, lengths of key and extras, type, status, length of the body, opaque, CAS.
HEADER = struct.Struct("!BBHBBHI4sQ")
SET, STAT, OUT_OF_MEMORY = 0x01, 0x10, 0x82


@contextmanager
def reading(streams, pause):
    """They read on until the block ends, and none may be closed."""
    done = threading.Event()
    served = set()

    def read(stream):
        stream.socket.settimeout(1)
        while not done.wait(pause):
            try:
                assert stream.socket.recv(1 << 16)
                served.add(stream)
            except TimeoutError:
                pass

    with ThreadPoolExecutor(len(streams)) as pool:
        readers = [pool.submit(read, each) for each in streams]
        try:
            yield served
        finally:
            done.set()
    for each in readers:
        each.result()


@pytest.fixture
def ports():
    for system in serve(SPEC, True, (PORT, PORT + 1), tenants=2):
        yield list(system.ports.values())


@pytest.fixture
def crowd(request, tmp_path):
    """Each tenant's own part is the least, which holds one unread reply."""
    count = request.param
    spec = variant(SPEC, tmp_path, {"count = 2": f'count = {count}\nmemory = "400K"'})
    for system in serve(spec, True, range(PORT, PORT + count), tenants=count):
        yield list(system.ports.values())


@pytest.mark.parametrize("pause", [0.2, 0], ids=["slowly", "promptly"])
def test_a_long_line_beside_a_neighbour_that_reads_for_ever(ports, pause):
    port, neighbour = ports
    with ExitStack() as stack:
        hogs = [stack.enter_context(Stream(neighbour, 4096, segment_bytes=536)) for _ in range(3)]
        hogs[0].set(b"b", bytes(10_000))
        for hog in hogs:
            hog.expect(b"mn\r\nget", b"MN\r\n")
        # Two lines take the common amount, and the third is the one that may arrive regardless.
        for hog in hogs:
            hog.send(b" b" * 450_000 + b"\r\n")
            eventually(stack.enter_context(reading([hog], pause)).__len__)
        with Stream(port) as stream:
            stream.send(b"get" + b" absent" * 140_000 + b"\r\n")
            all_get(port, 5000, 1)  # within its own part
            assert stream.readline() == REFUSAL
            assert stream.read() == b""
    all_get(port, 2400, 1, padding=b"k" * 240)


@pytest.mark.parametrize("crowd", [20], indirect=True)
def test_a_stalled_connection_makes_way_for_its_own_tenants_request(crowd):
    port, neighbour = crowd[:2]
    with ExitStack() as stack:
        hogs = leave_unread(stack, neighbour, [7000] * 100)
        served = stack.enter_context(reading(hogs, 0.2))
        eventually(lambda: len(served) >= 20)
        (stalled,) = leave_unread(stack, port, [7000])
        assert stalled.readline() == b"VALUE b 0 10000\r\n"
        with Stream(port) as stream:
            stream.expect(b"mn\r\n", b"MN\r\n")


def store_and_fetch(port):
    value = bytes(range(256)) * 12
    with Stream(port) as stream:
        stream.send(set_request(b"a", value) * 3 + b"get a\r\n")
        stream.expect(b"", b"STORED\r\n" * 3 + get_reply(b"a", value))
    with Stream(port) as stream:
        request = HEADER.pack(0x80, SET, 1, 8, 0, 0, 9 + len(value), b"mine", 0) + bytes(8) + b"a"
        stream.expect(request + value, HEADER.pack(0x81, SET, 0, 0, 0, 0, 0, b"mine", 0)[:16])


@pytest.mark.parametrize("crowd", [160], indirect=True)
def test_a_short_request_when_the_neighbours_least_parts_take_all_that_there_is(crowd):
    """They never finish their lines, but never stall either. Requests for one key go on."""
    port, *neighbours = crowd
    with ExitStack() as stack:
        senders = [stack.enter_context(Stream(each)) for each in neighbours]
        for each in senders:
            each.send(b"get")
        for _ in range(100):  # until their lines have arrived
            with Stream(port) as text, Stream(port) as binary:
                text.send(b"mn\r\n")
                binary.send(HEADER.pack(0x80, STAT, 0, 0, 0, 0, 0, b"mine", 0))
                deadline = time.monotonic() + PATIENCE
                store_and_fetch(port)
                for stream in text, binary:
                    while not select.select([stream.socket], [], [], 1)[0]:
                        assert time.monotonic() < deadline
                        for each in senders:
                            with suppress(ConnectionError):  # those that found no room are refused
                                each.send(b" ")
                if (reply := text.readline()) != b"MN\r\n":
                    binary_reply = binary.read()
                    break
        assert reply == REFUSAL
        header = HEADER.pack(0x81, STAT, 0, 0, 0, OUT_OF_MEMORY, len(REASON), b"mine", 0)
        assert binary_reply == header + REASON


@pytest.mark.parametrize("crowd", [8], indirect=True)
def test_the_longest_lines_of_neighbours_leave_a_tenant_its_own_part(crowd):
    """Falling sizes fill the common amount to the brim, and the last line arrives regardless."""
    port, *neighbours = crowd
    with ExitStack() as stack:
        for neighbour, kib in zip(neighbours, [900, 900, 500, 250, 120, 60, 900], strict=True):
            (hog,) = leave_unread(stack, neighbour, [kib << 9])
            assert hog.readline() == b"VALUE b 0 10000\r\n"
            stack.enter_context(reading([hog], 0.2))
        all_get(port, 10_000, 1)
