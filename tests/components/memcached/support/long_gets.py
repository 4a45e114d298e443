"""Clients that read the replies to their long gets, and clients that do not."""

from tests.components.memcached.support.client import Stream, set_request
from tests.components.tenants.crowd import PATIENCE, at_once


def all_get(port, keys, clients, rounds=1, padding=b""):
    names = [b"%s%d" % (padding, number) for number in range(keys)]
    request = b"get %s\r\n" % b" ".join(names)
    reply = b"".join(b"VALUE %s 0 1\r\nx\r\n" % name for name in names) + b"END\r\n"
    with Stream(port) as stream:
        sets = (set_request(name, b"x", suffix=b" noreply") for name in names)
        stream.expect(b"".join(sets) + b"mn\r\n", b"MN\r\n")

    def get(*_):
        with Stream(port) as stream:
            stream.socket.settimeout(PATIENCE)
            for _ in range(rounds):
                stream.expect(request, reply)

    at_once(clients, get)


def leave_unread(stack, port, key_counts):
    """Returns the connections. They may still be waiting for their turns."""
    with Stream(port) as stream:
        stream.set(b"b", bytes(10_000))
    # With large segments, the host would buffer megabytes for each.
    streams = [stack.enter_context(Stream(port, 4096, segment_bytes=536)) for _ in key_counts]
    for stream, keys in zip(streams, key_counts, strict=True):
        stream.send(b"get" + b" b" * keys + b"\r\n")
    return streams
