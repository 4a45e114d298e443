"""memcached's UDP framing."""

import random
import struct

import pytest

from tests.components.memcached.support.client import FRAME, Datagrams, get_reply, set_request


@pytest.mark.parametrize("size", [0, 135, 1400, 5000, 60_000])
def test_a_value_comes_back(datagrams, size):
    """The larger requests arrive in IP fragments, and their replies leave in many datagrams."""
    value = random.Random(size).randbytes(size)
    assert datagrams.ask(set_request(b"udp", value)) == b"STORED\r\n"
    assert datagrams.ask(b"get udp\r\n") == get_reply(b"udp", value)


def test_the_binary_protocol(stream, datagrams):
    stream.set(b"binary", b"value")
    request = struct.pack("!BBHBxHI4sQ", 0x80, 0, 6, 0, 0, 6, b"mine", 0) + b"binary"
    reply = datagrams.ask(request)
    assert struct.unpack_from("!B5xH4x4s", reply) == (0x81, 0, b"mine")
    assert reply[28:] == b"value"


@pytest.mark.parametrize(
    "datagram",
    [
        pytest.param(b"\0\1\0", id="short header"),
        pytest.param(FRAME.pack(1, 0, 2, 0) + b"delete kept\r\n", id="first of two"),
        pytest.param(FRAME.pack(1, 0, 1, 0) + b"set kept 0 0 16\r\n", id="value missing"),
        pytest.param(FRAME.pack(1, 0, 1, 0) + b"set big 0 0 9999999\r\n", id="huge value missing"),
        pytest.param(FRAME.pack(1, 0, 1, 0) + b"get " + b"k " * 2000, id="no line end"),
        pytest.param(FRAME.pack(1, 0, 1, 0) + b"quit\r\n", id="quit"),
        pytest.param(FRAME.pack(1, 0, 1, 0) + b"\x80\0\0", id="short binary header"),
    ],
)
def test_a_bad_request_does_not_affect_the_next_sender(port, datagrams, datagram):
    assert datagrams.ask(set_request(b"kept", b"safe")) == b"STORED\r\n"
    with Datagrams(port) as other:
        other.socket.send(datagram)
        assert datagrams.ask(b"get kept\r\nincr absent 1\r\n") == get_reply(b"kept", b"safe")
        assert datagrams.socket.recv(100)[FRAME.size :] == b"NOT_FOUND\r\n"
