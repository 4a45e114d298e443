"""From the tenants to the wire, on the host."""

import struct

import pytest
from scapy.layers.l2 import Ether

from tests.components.nicmgr.support.cases import REFUSED
from tests.components.nicmgr.support.packets import (
    FAR,
    MAC,
    PEER_MAC,
    altered,
    batch,
    fragments,
    is_sent_copy,
    tcp_from,
    udp_from,
)
from tests.components.nicmgr.support.simulator import ALICE, BOB, SECOND, simulated


def identifications(frames):
    return {each[18:20] for each in frames}


def test_packets_go_out_as_given_and_padded_with_zeros(manager):
    packets = [udp_from(7000, bytes(size), chksum=0) for size in [0, 1, 2, 3, 18, 1472]]
    packets.append(tcp_from(7001, b"hello"))
    assert manager.send(ALICE, *packets) == len(packets)
    for sent, packet in zip(manager.sent(), packets, strict=True):
        assert (Ether(sent).src, Ether(sent).dst, Ether(sent).type) == (MAC, PEER_MAC, 0x800)
        assert is_sent_copy(sent, packet)


def test_a_refused_packet_is_counted_and_does_not_stop_its_batch(answering):
    manager = answering
    good = udp_from(7000, b"good")
    refused = {**REFUSED, "above the MTU": udp_from(7000, bytes(1473))}
    for name, bad in refused.items():
        assert manager.send(ALICE, bad, good) == 1, name
        (sent,) = manager.sent()
        assert is_sent_copy(sent, good), name
    assert manager.state(ALICE) == (0, 0, len(refused))
    assert manager.live_frames() == 0


@pytest.mark.parametrize(
    "tail", [b"\1", batch(udp_from(7000))[:-1], struct.pack("<I", 2**32 - 1) + udp_from(7000)]
)
def test_a_record_that_is_cut_off_ends_the_batch(manager, tail):
    assert manager.command("send", ALICE, (batch(udp_from(7000)) + tail).hex()) == "1"
    assert manager.state(ALICE).dropped_outbound == 1


def test_the_last_record_needs_no_padding(manager):
    assert manager.command("send", ALICE, batch(udp_from(7000, b"x"))[:-3].hex()) == "1"


def test_without_a_gateway_only_the_subnet_is_reached():
    with simulated(gateway="") as manager:
        assert manager.send(ALICE, udp_from(7000, dst=FAR)) == 0
        assert manager.sent() == []


def test_the_largest_datagram_goes_out_under_one_identification(manager):
    pieces = fragments(udp_from(7000, bytes(65507)))
    assert manager.send(ALICE, *pieces[:9], tcp_from(7000)) == 10
    assert manager.send(ALICE, *pieces[9:]) == len(pieces) - 9
    sent = manager.sent()
    del sent[9]
    assert all(is_sent_copy(*pair) for pair in zip(sent, pieces, strict=True))
    assert len(identifications(sent)) == 1


def test_a_later_fragment_must_continue_the_tenants_own_datagram(manager):
    first, second, last = fragments(udp_from(7000, bytes(4000)))
    assert manager.send(ALICE, first) == 1
    assert manager.send(BOB, second) == 0
    for wrong in [{"id": 9}, {"dst": "10.0.2.10"}, {"proto": 6}, {"frag": 1}]:
        assert manager.send(ALICE, altered(second, **wrong)) == 0, wrong
    assert manager.send(ALICE, second, last) == 2
    assert manager.send(ALICE, last, altered(last, frag=4008 // 8)) == 0


def test_a_datagram_must_be_finished_within_30_seconds(manager):
    first, second, last = fragments(udp_from(7000, bytes(4000)))
    assert manager.send(ALICE, first) == 1
    manager.set_time(30 * SECOND - 1)
    assert manager.send(ALICE, second) == 1
    manager.set_time(30 * SECOND)
    assert manager.send(ALICE, last) == 0
