"""TCP as clients use and misuse it."""

import random
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.components.memcached.support.client import Stream, eventually, get_reply, set_request

LARGE = random.Random(1).randbytes(300_000)


def open_connections(stream):
    return int(stream.stats()["curr_connections"])


def only_this_one_is_open(stream):
    """Beside the tenant's connection for datagrams."""
    return open_connections(stream) == 2


def test_a_long_pipeline_is_answered_in_order(stream):
    generator = random.Random(2)
    items = [(b"k%d" % i, generator.randbytes(generator.randrange(2000))) for i in range(500)]
    requests = b"".join(set_request(key, value) + b"get %s\r\n" % key for key, value in items)
    replies = b"".join(b"STORED\r\n" + get_reply(key, value) for key, value in items)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(stream.send, requests)
        assert stream.read(len(replies)) == replies


def test_a_request_may_be_split_anywhere(stream):
    request = set_request(b"split", b"a\r\nb") + b"get split\r\n"
    reply = b"STORED\r\n" + get_reply(b"split", b"a\r\nb")
    for cut in range(1, len(request)):
        # The answer to mn shows that the first part has arrived on its own.
        stream.expect(b"mn\r\n" + request[:cut], b"MN\r\n")
        stream.expect(request[cut:], reply)


def test_a_half_closed_client_gets_all_its_replies(stream):
    stream.set(b"large", LARGE)
    stream.send(b"get large\r\n" * 2 + b"get unfinished")
    stream.socket.shutdown(socket.SHUT_WR)
    assert stream.read() == get_reply(b"large", LARGE) * 2


def test_quit_closes_after_the_earlier_replies(stream):
    stream.set(b"large", LARGE)
    stream.send(b"get large\r\nquit\r\nversion\r\n")
    assert stream.read() == get_reply(b"large", LARGE)


def test_a_connection_cut_in_mid_value_stores_nothing(port, stream):
    for cut in Stream.reset, Stream.close:
        other = Stream(port)
        other.expect(b"mn\r\nset cut 0 0 1000\r\npart", b"MN\r\n")
        cut(other)
    eventually(lambda: only_this_one_is_open(stream))
    stream.expect(b"get cut\r\n", b"END\r\n")


def test_a_stalled_reader_holds_up_nobody_and_loses_nothing(port, stream):
    # More than the host's socket buffers take, and a second request that overfills TCP's window.
    count = 20
    stream.set(b"large", LARGE)
    before = int(stream.stats()["bytes_written"])
    with Stream(port, receive_buffer=4096) as stalled, ThreadPoolExecutor(1) as pool:
        pool.submit(stalled.send, b"get large\r\n" * count + set_request(b"behind", LARGE))
        eventually(lambda: "conn_mwrite" in stream.stats(b"conns").values())
        stream.set(b"large-neighbour", b"served")
        stream.expect(b"get behind large-neighbour\r\n", get_reply(b"large-neighbour", b"served"))
        assert int(stream.stats()["bytes_written"]) - before < count * len(LARGE)

        replies = get_reply(b"large", LARGE) * count + b"STORED\r\n"
        assert stalled.read(len(replies)) == replies
    stream.expect(b"get behind\r\n", get_reply(b"behind", LARGE))


@pytest.mark.parametrize("count", [200, pytest.param(1000, marks=pytest.mark.long)])
def test_many_connections_keep_their_own_state(port, stream, count):
    eventually(lambda: only_this_one_is_open(stream))
    with ExitStack() as stack:
        others = []
        for i in range(count):
            others.append(stack.enter_context(Stream(port)))
            others[i].expect(b"mn\r\nset own%d 0 0 6\r\n%03d" % (i, i), b"MN\r\n")
        assert open_connections(stream) == count + 2
        for i, other in enumerate(others):
            reply = b"STORED\r\n" + get_reply(b"own%d" % i, b"%03dend" % i)
            other.expect(b"end\r\nget own%d\r\n" % i, reply)
    eventually(lambda: only_this_one_is_open(stream))
