"""A tenant that keeps the NIC's ring full silences no neighbour."""

from collections import Counter
from itertools import islice

from composer.run.qemu.network import nic_device
from tests.components.nicmgr.support.echoes import ALICE, BOB, SPEC, started
from tests.components.nicmgr.support.packets import FAR, arp, frame, udp_to
from tests.support import booted, variant

RING = 256
ARP = b"\x08\x06"


def slow_nic(milliseconds):
    """It sends a ring's worth so often."""
    return f"{nic_device('virtio')},tx=timer,x-txtimer={round(milliseconds * 10**6)}"


def flood(running, rings):
    """At this size the tenant's batches are whole turns, so the backlog is always full too."""
    running.frames.send(frame(udp_to(ALICE, (b"!burst%d" % (rings * RING)).ljust(32))))
    return iter(running.frames.receive, None)


def test_senders_take_turns_at_a_full_ring(tmp_path):
    spec = variant(SPEC, tmp_path, {'name = "alice"': 'name = "alice"\npriority = 35'})
    request = frame(udp_to(BOB, b"hello"))
    with started(spec, icount=True, nic=slow_nic(50)) as running:
        frames = flood(running, 100)
        for _ in range(8):
            next(frames)
            running.frames.send(request)
            assert any(int.from_bytes(each[34:36]) == BOB for each in islice(frames, 8 * RING))


def test_arp_asks_again_during_a_flood():
    with started(icount=True, nic=slow_nic(170.37)) as running:
        running.frames.send(frame(udp_to(BOB, b"hello", src=FAR)))
        assert running.frames.receive()[12:14] == ARP
        assert [each[12:14] for each in islice(flood(running, 24), 16 * RING)].count(ARP) == 2


def test_neither_threads_nor_large_fragments_gain_a_tenant_more_of_the_link():
    spec = "tests/components/nicmgr/systems/flooders.toml"
    with booted(spec, raw_frames=True, icount=True, nic=slow_nic(50)) as running:
        running.frames.receive()
        for each in [arp("is-at"), frame(udp_to(ALICE)), frame(udp_to(BOB))]:
            running.frames.send(each)
        sent = Counter()
        for each in islice(iter(running.frames.receive, None), 4 * RING, 8 * RING):
            sent[int.from_bytes(each[34:36])] += len(each)
    assert 0.8 < sent[ALICE] / sent[BOB] < 1.25
