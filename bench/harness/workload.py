"""The paper's memcached workload: 90% get and 10% set, with 16-byte keys and 135-byte values."""

import random
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, cycle

KEY_COUNT = 100
VALUE_BYTES = 135
_GET_SHARE = 0.9
# memcached's frame: the request's id, the datagram's number, how many there are, and nothing.
_FRAME = struct.Struct("!HHH2x")


@dataclass(frozen=True)
class Exchange:
    request: bytes
    reply: bytes  # the only right one

    def framed(self, number: int) -> "Exchange":
        """The same, as one datagram each way."""
        frame = _FRAME.pack(number & 0xFFFF, 0, 1)
        return Exchange(frame + self.request, frame + self.reply)


def key(index: int) -> bytes:
    return b"janus-bench-%04d" % index


def value(index: int) -> bytes:
    """A key's value never changes, so a reply can be checked whatever order requests ran in."""
    return (key(index) * VALUE_BYTES)[:VALUE_BYTES]


def store(index: int) -> Exchange:
    request = b"set %b 0 0 %d\r\n%b\r\n" % (key(index), VALUE_BYTES, value(index))
    return Exchange(request, b"STORED\r\n")


def fetch(index: int) -> Exchange:
    reply = b"VALUE %b 0 %d\r\n%b\r\nEND\r\n" % (key(index), VALUE_BYTES, value(index))
    return Exchange(b"get %b\r\n" % key(index), reply)


def filling() -> list[Exchange]:
    return [store(index) for index in range(KEY_COUNT)]


def mixture(seed: int = 1) -> Iterator[Exchange]:
    """Without end. It needs filling() first."""
    dice = random.Random(seed)
    fetches, stores = [fetch(index) for index in range(KEY_COUNT)], filling()
    while True:
        yield dice.choice(fetches if dice.random() < _GET_SHARE else stores)


def mixture_in_order(seed: int = 1) -> Iterator[Exchange]:
    """As mixture(), but each request is for the next key, as in filling()."""
    dice = random.Random(seed)
    for index in cycle(range(KEY_COUNT)):
        yield fetch(index) if dice.random() < _GET_SHARE else store(index)


def aggregates(lookups: int) -> Iterator[Exchange]:
    """Requests to the aggregating tenant, without end."""
    for first in count(0, lookups):
        parts = [index % KEY_COUNT for index in range(first, first + lookups)]
        name, joined = b",".join(map(key, parts)), b"".join(map(value, parts))
        reply = b"VALUE %b 0 %d\r\n%b\r\nEND\r\n" % (name, len(joined), joined)
        yield Exchange(b"get %b\r\n" % name, reply)
