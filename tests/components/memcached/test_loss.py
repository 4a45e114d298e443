"""Linux's TCP against the tenant's, over a link that loses, reorders, doubles and damages."""

import random
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.components.memcached.support.client import PORT, Stream, get_reply, set_request
from tests.components.memcached.support.peer import GUEST_IP
from tests.support import booted
from tests.support.lossy_link import lossy_link


def converse(stream, name, sizes):
    generator = random.Random(name)
    items = [(b"%s:%d" % (name, i), generator.randbytes(size)) for i, size in enumerate(sizes)]
    with stream:
        for key, value in items:
            stream.set(key, value)
        stream.send(b"".join(b"get %s\r\n" % key for key, _ in items) + set_request(b"k", b"v"))
        stream.socket.shutdown(socket.SHUT_WR)
        assert stream.read() == b"".join(get_reply(*item) for item in items) + b"STORED\r\n"


@pytest.mark.parametrize("largest", [60_000, pytest.param(1_048_000, marks=pytest.mark.long)])
def test_every_byte_arrives(mpk, largest):
    sizes = [*[135] * 10, 1460, 5000, largest]
    with booted("composer-specs/memcached.toml", mpk=mpk, raw_frames=True) as system:
        system.wait_for("serving memcached")
        with lossy_link(system.frames, largest) as (inside, tallies), ThreadPoolExecutor(4) as pool:
            streams = [inside(Stream, PORT, None, GUEST_IP) for _ in range(4)]
            list(pool.map(converse, streams, [b"a", b"b", b"c", b"d"], [sizes] * 4))
    for tally in tallies:
        assert tally.keys() == {"none", "lost", "overtaken", "doubled", "damaged"}
