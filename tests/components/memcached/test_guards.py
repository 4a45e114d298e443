"""What one client of the shipped spec cannot do to the others."""

from contextlib import suppress

import pytest

from tests.components.memcached.support.client import Stream
from tests.components.memcached.support.long_gets import all_get

REFUSAL = b"CLIENT_ERROR admin commands not allowed\r\n"


def is_closed(stream):
    with suppress(ConnectionError):
        return stream.read(1) == b""
    return True


@pytest.mark.parametrize(
    "command",
    [
        b"watch mutations",
        b"   watch",
        b"lru_crawler metadump all",
        b"lru_crawler disable",
        b"lru mode flat",
        b"slabs automove 0",
        b"cache_memlimit 100000",
    ],
)
def test_admin_commands_are_refused(stream, datagrams, command):
    stream.expect(b"mn\r\n" + command[:5], b"MN\r\n")
    assert stream.ask(command[5:] + b"\r\nmn\r\n") == REFUSAL
    assert stream.readline() == b"MN\r\n"
    assert datagrams.ask(command + b"\r\n") == REFUSAL


def test_shutdown_is_refused(stream):
    assert stream.ask(b"shutdown\r\n") == b"ERROR: shutdown not enabled\r\n"


def test_verbosity_is_refused_where_it_would_print_requests(system, stream):
    assert stream.ask(b"verbosity 2\r\n") == REFUSAL
    for level in b"1", b"0":
        stream.expect(b"verbosity %s\r\nget a\r\n" % level, b"OK\r\nEND\r\n")
        assert stream.stats(b"settings")["verbosity"] == level.decode()
    assert "[memcached]" not in system.console


def test_an_endless_line_loses_its_connection(port, stream):
    with Stream(port) as endless:
        with suppress(ConnectionError):
            endless.send(b"get " + b"k " * 600_000)
        assert is_closed(endless)
    assert stream.ask(b"mn\r\n") == b"MN\r\n"


def test_a_huge_multi_get_takes_few_buffers(stream):
    assert stream.ask(b"get" + b" k" * 100_000 + b"\r\n") == b"END\r\n"
    assert int(stream.stats()["read_buf_bytes"]) < 1 << 20


def test_many_clients_read_long_gets_at_once(port):
    all_get(port, 1000, 40)
