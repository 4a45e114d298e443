"""Bare clients, for tests that choose every byte and where it is split."""

import socket
import struct
import time

from tests.support import booted

PORT = 11211
PATIENCE = 60  # seconds, for any one thing
FRAME = struct.Struct("!4H")  # request id, sequence number, datagrams in all, reserved


class Stream:
    def __init__(self, port, receive_buffer=None, host="127.0.0.1", segment_bytes=None):
        self.socket = socket.socket()
        self.socket.settimeout(PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if receive_buffer:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        if segment_bytes:
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, segment_bytes)
        self.socket.connect((host, port))
        self._reader = self.socket.makefile("rb")
        self.send = self.socket.sendall
        self.read = self._reader.read
        self.readline = self._reader.readline

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._reader.close()
        self.socket.close()

    def reset(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close()

    def ask(self, request):
        """The first line of the reply."""
        self.send(request)
        return self.readline()

    def line_before_end(self):
        line = self.readline()
        assert line, "the connection has ended"
        return line

    def expect(self, request, reply):
        self.send(request)
        assert self.read(len(reply)) == reply

    def set(self, key, value, expiry=0):
        assert self.ask(set_request(key, value, expiry)) == b"STORED\r\n"

    def stats(self, group=b""):
        self.send(b"stats %s\r\n" % group)
        lines = (line.decode().split(maxsplit=2) for line in iter(self.line_before_end, b"END\r\n"))
        return {name: value.strip() for _, name, value in lines}


class Datagrams:
    def __init__(self, port):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.settimeout(PATIENCE)
        self.socket.connect(("127.0.0.1", port))
        self._request_id = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, request):
        self._request_id = (self._request_id + 1) % (1 << 16)
        self.socket.send(FRAME.pack(self._request_id, 0, 1, 0) + request)

    def ask(self, request):
        """The reply, whose datagrams must be this request's, complete and in order."""
        self.send(request)
        parts = []
        total = 1
        while len(parts) < total:
            datagram = self.socket.recv(1 << 16)
            request_id, sequence, total, _ = FRAME.unpack_from(datagram)
            assert (request_id, sequence) == (self._request_id, len(parts))
            parts.append(datagram[FRAME.size :])
        return b"".join(parts)


def set_request(key, value, expiry=0, suffix=b""):
    return b"set %s 0 %d %d%s\r\n%s\r\n" % (key, expiry, len(value), suffix, value)


def get_reply(key, value):
    return b"VALUE %s 0 %d\r\n%s\r\nEND\r\n" % (key, len(value), value)


def eventually(condition):
    """For what a background thread or the clock brings about, which nothing announces."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def serve(spec, mpk, ports=(PORT,), tenants=1):
    """For a fixture: yields the booted system once its tenants serve, and checks it afterwards."""
    with booted(spec, mpk=mpk, publish=ports) as system:
        system.wait_for(r"\] serving \w+ on TCP and UDP", count=tenants)
        yield system
        assert "fault" not in system.console
