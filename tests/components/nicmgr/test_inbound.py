"""From the wire to the tenants, on the host."""

import random

import pytest
from scapy.layers.inet import ICMP, IP, TCP, IPOption_NOP
from scapy.layers.l2 import Ether

from tests.components.nicmgr.support.cases import IGNORED, NOBODYS
from tests.components.nicmgr.support.packets import (
    ADDRESS,
    FAR,
    GATEWAY_MAC,
    MAC,
    PEER,
    PEER_PORT,
    altered,
    fragments,
    frame,
    has_right_checksums,
    inward,
    tcp_to,
    udp_to,
)
from tests.components.nicmgr.support.simulator import ALICE, BOB, SECOND, simulated


def test_packets_go_whole_and_in_order_to_the_owner_of_their_port(manager):
    alices = [udp_to(7000, b"a"), tcp_to(7001), udp_to(7000, bytes(1472))]
    bobs = [tcp_to(8000, b"b"), udp_to(8000, options=[IPOption_NOP()] * 4)]
    assert manager.arrive(*(frame(each) + b"padding" for each in bobs + alices)) == 5
    assert manager.receive(ALICE) == alices
    assert manager.receive(BOB) == bobs
    assert manager.sent() == []


def test_only_in_a_templates_place_does_the_next_instance_lose_what_has_queued_up():
    with simulated(f"7000:{ALICE}*,8000:{BOB}") as manager:
        for tenant, port, inherits in ((ALICE, 7000, False), (BOB, 8000, True)):
            old, new = [udp_to(port, b"old")] * 3, [udp_to(port, b"new")]
            manager.command("meet", tenant, 1 << 32 | tenant)
            manager.arrive(*map(frame, old))
            manager.command("meet", tenant, 2 << 32 | tenant)
            manager.arrive(*map(frame, new))
            manager.command("meet", tenant, 2 << 32 | tenant)
            assert manager.receive(tenant) == old * inherits + new
            assert manager.state(tenant) == (0, 0 if inherits else len(old), 0)
        assert manager.live_frames() == 0


def test_a_batch_ends_where_the_next_packet_does_not_fit(manager):
    packet = udp_to(7000, b"odd")  # 31 bytes, in a record of 36
    manager.arrive(*[frame(packet)] * 3)
    assert manager.receive_once(ALICE, 71) == [packet]
    assert manager.receive_once(ALICE, 72) == [packet] * 2


def test_bad_frames_are_ignored(manager):
    for name, bad in IGNORED.items():
        assert (manager.arrive(bad), manager.sent(), manager.live_frames()) == (0, [], 0), name


@pytest.mark.parametrize("size", [0, 1, 2, 3, 56, 1472])
def test_ping_is_answered_by_way_of_its_sender(manager, size):
    payload = random.Random(size).randbytes(size)
    manager.arrive(frame(inward(src=FAR) / ICMP(id=7, seq=9) / payload, src=GATEWAY_MAC))
    (reply,) = manager.sent()
    expected = IP(src=ADDRESS, dst=FAR, id=0, flags="DF") / ICMP(type=0, id=7, seq=9) / payload
    assert reply == frame(expected, src=MAC, dst=GATEWAY_MAC).ljust(60, b"\0")


@pytest.mark.parametrize(
    ("flags", "payload", "answer"),
    [("S", b"", ("RA", 0, 0)), ("SF", b"abc", ("RA", 0, 4)), ("A", b"abc", ("R", 77, 0))],
)
def test_tcp_to_a_port_that_nobody_has_is_reset(manager, flags, payload, answer):
    manager.arrive(frame(tcp_to(NOBODYS, payload, flags=flags, seq=2**32 - 1, ack=77)))
    (reply,) = manager.sent()
    reset = Ether(reply)[TCP]
    assert (reset.underlayer.dst, reset.sport, reset.dport) == (PEER, NOBODYS, PEER_PORT)
    assert (reset.flags, reset.seq, reset.ack) == answer
    assert has_right_checksums(reply)


def test_each_packet_wakes_one_waiter_of_its_own_tenant(manager):
    for component, thread in [(ALICE, 1), (ALICE, 2), (ALICE, 3), (BOB, 4)]:
        manager.command("wait", component, thread)
    manager.command("leave", ALICE, 2)
    manager.arrive(*[frame(udp_to(7000))] * 3)
    assert sorted(manager.woken) == [1, 3]


def test_tenants_that_never_read_cannot_take_the_buffers_of_one_that_does():
    stalled = range(10, 30)
    with simulated(",".join(f"{each}:{each}" for each in [ALICE, *stalled])) as manager:
        manager.arrive(*[frame(udp_to(10))] * 600)
        assert manager.state(10) == (520, 80, 0)
        assert manager.arrive(*[frame(udp_to(ALICE))] * 200) == 200
        assert len(manager.receive(ALICE)) == 200

        for port in stalled:
            manager.arrive(*[frame(udp_to(port))] * 300)
        assert manager.arrive(*[frame(udp_to(ALICE))] * 8) == 8
        assert manager.live_frames() <= 21 * 8 + 1024

        for component in [ALICE, *stalled]:
            manager.receive(component)
        assert manager.arrive(*[frame(udp_to(ALICE))] * 600) == 520


def test_each_of_ten_thousand_tenants_has_two_buffers_whatever_the_others_hold():
    with simulated(",".join(f"{each}:{each}" for each in range(1, 10_001))) as manager:
        for port in range(1, 13):
            manager.arrive(*[frame(udp_to(port))] * (520 >> (port - 1) | 8))
        assert manager.live_frames() == 12 * 2 + 1024
        assert manager.arrive(*[frame(udp_to(10_000))] * 3) == 2
        assert len(manager.receive(10_000)) == 2
        assert manager.state(10_000) == (0, 1, 0)


def test_interleaved_fragments_in_any_order_reach_their_own_tenant(manager):
    shuffler = random.Random(1)
    for round_number in range(20):
        # The same identification throughout: source and protocol tell the datagrams apart.
        alices = fragments(udp_to(7000, shuffler.randbytes(4000), id=round_number % 2))
        bobs = fragments(udp_to(8000, shuffler.randbytes(4000), id=round_number % 2, src=FAR))
        bobs += fragments(altered(tcp_to(8000, shuffler.randbytes(4000)), id=round_number % 2))
        nobodys = fragments(udp_to(NOBODYS, bytes(4000), id=2))
        mixed = alices + bobs + nobodys
        manager.arrive(*map(frame, shuffler.sample(mixed, len(mixed))))
        assert sorted(manager.receive(ALICE)) == sorted(alices)
        assert sorted(manager.receive(BOB)) == sorted(bobs)
        assert manager.live_frames() == 0


@pytest.mark.parametrize("whole", [True, False], ids=["finished", "expired"])
def test_a_reused_identification_does_not_lead_to_its_last_tenant(manager, whole):
    alices = fragments(udp_to(7000, b"a" * 2000))[: 2 if whole else 1]
    bobs = fragments(udp_to(8000, b"b" * 2000))
    manager.arrive(*map(frame, alices))
    manager.set_time(0 if whole else 2 * SECOND)
    manager.arrive(*map(frame, reversed(bobs)))
    assert (manager.receive(ALICE), manager.receive(BOB)) == (alices, bobs)


def test_a_new_first_fragment_takes_over_the_route(manager):
    alices = fragments(udp_to(7000, b"a" * 2000))[:1]
    bobs = fragments(udp_to(8000, b"b" * 2000))
    manager.arrive(*map(frame, alices + bobs))
    assert (manager.receive(ALICE), manager.receive(BOB)) == (alices, bobs)


def test_an_old_stray_fragment_goes_to_nobody(manager):
    manager.arrive(frame(fragments(udp_to(8000, b"b" * 2000))[1]))
    manager.set_time(2 * SECOND)
    alices = fragments(udp_to(7000, b"a" * 2000))
    manager.arrive(*map(frame, alices))
    assert manager.receive(ALICE) == alices


def test_a_fragment_beyond_the_largest_datagram_is_dropped(manager):
    first, second = fragments(udp_to(7000, bytes(2000)))
    assert manager.arrive(frame(first), frame(altered(second, frag=8190))) == 1


def test_unfinished_datagrams_are_bounded_and_leave_room_for_new_ones(manager):
    first, second = fragments(udp_to(NOBODYS, bytes(16)), 16)
    for number in range(100, 200):
        manager.set_time(number)
        manager.arrive(frame(altered(first, id=number)), frame(altered(second, id=number + 100)))
    assert manager.live_frames() == 64
    largest = fragments(udp_to(7000, bytes(65507)))
    manager.arrive(*map(frame, reversed(largest)))
    assert sorted(manager.receive(ALICE)) == sorted(largest)


@pytest.mark.parametrize(
    ("took", "delivered", "rest"),
    [(5000, 32, 0), (5000, 17, 0), (5000, 16, 5000), (5000, 0, 5000), (SECOND, 0, 2_000_000)],
)
def test_the_receive_thread_rests_as_long_as_a_useless_run_took(manager, took, delivered, rest):
    now = 0
    for _ in range(3):
        assert manager.command("throttle", 32, delivered) == "0"
        now += took
        manager.set_time(now)
        assert int(manager.command("throttle", 32, delivered)) == rest
        now += rest
