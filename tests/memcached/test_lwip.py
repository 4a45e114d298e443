"""The lwIP port's own parts, and what QEMU's user network would hide from it."""

from itertools import pairwise

import pytest

from tests.memcached.client import get_reply, set_request
from tests.memcached.peer import peer_of
from tests.support import ROOT, run_host_c

SPEC = "tests/memcached/small_tenant.toml"


def test_the_checksum_matches_its_definition():
    sources = [ROOT / "tests/memcached/host/checksum.c", ROOT / "lib/lwip/checksum.c"]
    assert run_host_c(sources) == "12000 agree\n"


@pytest.mark.parametrize("cpu", ["max", "max,-rdrand"])
def test_initial_sequence_numbers_follow_no_counter_and_no_fixed_seed(cpu):
    def from_a_fresh_system():
        with peer_of(SPEC, cpu=cpu) as peer:
            return [peer.connect().initial_sequence_number for _ in range(16)]

    first, second = from_a_fresh_system(), from_a_fresh_system()
    assert len({*first, *second}) == 32
    steps = [(later - earlier) % 2**32 for earlier, later in pairwise(first)]
    assert max(steps) - min(steps) > 2**28


def test_reordered_segments_and_a_lost_reply(mpk):
    with peer_of(SPEC, mpk=mpk) as peer:
        connection = peer.connect()
        connection.sent += len(b"set a 0 0")
        connection.send(b" 1\r\nx\r\n")
        end, connection.sent = connection.sent, 1
        connection.send(b"set a 0 0")
        connection.sent = end
        while not (lost := connection.receive()).data:
            pass
        assert connection.read(8) == lost.data == b"STORED\r\n"


def test_replies_precede_the_close_when_quit_and_fin_share_a_segment(mpk):
    with peer_of(SPEC, mpk=mpk) as peer:
        connection = peer.connect()
        connection.send(b"mn\r\nquit\r\nmn\r\n", flags="FPA")
        segments = [connection.receive()]
        while not (segments[-1].flags.F or segments[-1].flags.R):
            segments.append(connection.receive())
        assert b"".join(segment.data for segment in segments) == b"MN\r\n"
        assert not segments[-1].flags.R


def test_stalled_readers_give_way_when_memory_runs_out(mpk):
    """Each pins 32 KiB, so together they ask for twice the tenant's pool."""
    value = bytes(1000)
    with peer_of(SPEC, mpk=mpk) as peer:
        healthy = peer.connect()
        healthy.send(set_request(b"k", value))
        assert healthy.read(8) == b"STORED\r\n"
        stalled = []
        for _ in range(32):
            stalled.append(peer.connect(window=0))
            stalled[-1].send(b"get k\r\n" * 40)
            healthy.send(b"get k\r\n")
            assert healthy.read(len(get_reply(b"k", value))) == get_reply(b"k", value)
        assert any(segment.flags.R for segment in peer.waiting[stalled[0].port])
