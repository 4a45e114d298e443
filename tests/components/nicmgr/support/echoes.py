"""Boots echo.toml, and talks to its tenants in raw frames."""

from contextlib import contextmanager
from functools import cache

from tests.components.nicmgr.support.packets import (
    arp,
    batch,
    frame,
    is_sent_copy,
    udp_from,
    udp_to,
)
from tests.support import booted

SPEC = "tests/components/nicmgr/systems/echo.toml"
ALICE, BOB, LATE = 7000, 8000, 9000  # ports
QUEUE_LIMIT = 520  # packets that wait for a tenant while the others have none


@contextmanager
def started(spec=SPEC, **options):
    with booted(spec, raw_frames=True, **options) as running:
        running.wait_for(r"\] ready", count=3)
        running.first_frame = running.frames.receive()
        running.frames.send(arp("is-at"))
        yield running


def exchange(system, *frames, replies=1):
    for each in frames:
        system.frames.send(each)
    return [system.frames.receive() for _ in range(replies)]


@cache
def _numbered_request(number):
    return frame(udp_to(BOB, b"%d" % number))


def assert_each_is_echoed_once(system, count):
    replies = exchange(system, *map(_numbered_request, range(count)), replies=count)
    assert sorted(int(each[42:].rstrip(b"\0")) for each in replies) == list(range(count))


def assert_quiet(system, port=ALICE):
    """The next frame out is the echo of this one, so the earlier ones caused none."""
    system.frames.send(arp("is-at"))  # so that the entry is never due for a check
    (reply,) = exchange(system, frame(udp_to(port, b"marker")))
    assert is_sent_copy(reply, udp_from(port, b"marker"))


def command(system, port, text, answer):
    """Has a tenant run a command, and returns the numbers in its answer."""
    earlier = system.console.count(f"] {answer} ")
    system.frames.send(frame(udp_to(port, text)))
    line = system.wait_for(rf"\] {answer} (.*)", count=earlier + 1)[1]
    return [int(word) for word in line.split() if word.lstrip("-").isdigit()]


def send_as(system, port, *packets):
    return command(system, port, b"!send" + batch(*packets), "accepted")[0]
