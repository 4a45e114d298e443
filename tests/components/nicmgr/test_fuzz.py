"""Seeded damage to frames and batches, under sanitizers. What comes out must keep the rules."""

import random
import struct

import pytest
from scapy.layers.inet import ICMP
from scapy.utils import checksum

from tests.components.nicmgr.support.cases import IGNORED, NOBODYS, REFUSED
from tests.components.nicmgr.support.damage import SEEDS, damage, mend_header_checksum
from tests.components.nicmgr.support.packets import (
    ALWAYS_FITS,
    PEER_PORT,
    arp,
    batch,
    fragments,
    frame,
    inward,
    tcp_from,
    tcp_to,
    udp_from,
    udp_to,
)
from tests.components.nicmgr.support.simulator import ALICE, BOB, SECOND

PORTS = {ALICE: {7000, 7001}, BOB: {8000}}
OUR_ADDRESS = bytes([10, 0, 2, 15])
ROUNDS = 4000


def parse(packet):
    """Checks what holds for every packet. Returns its datagram's name and, at offset 0, ports."""
    header = (packet[0] & 15) * 4
    assert packet[0] >> 4 == 4 and header >= 20 and checksum(packet[:header]) == 0
    assert packet[9] in (6, 17)
    is_first = int.from_bytes(packet[6:8]) & 0x1FFF == 0
    ports = struct.unpack_from("!HH", packet, header) if is_first else None
    return (packet[4:6], packet[9], packet[12:20]), ports


@pytest.mark.parametrize("seed", SEEDS)
def test_a_tenant_gets_only_sound_packets_for_its_own_ports(manager, seed):
    chance = random.Random(seed)
    good = [arp("who-has"), frame(inward() / ICMP() / b"ping")]
    for port in [7000, 8000, NOBODYS]:
        good += map(frame, [udp_to(port), tcp_to(port), *fragments(udp_to(port, bytes(40)), 16)])
    corpus = good * 8 + list(IGNORED.values())
    owners, delivered = {}, 0
    for step in range(ROUNDS):
        manager.set_time(step * SECOND // 100)
        manager.arrive(mend_header_checksum(damage(chance, chance.choice(corpus), keep=14)))
        for tenant, granted in PORTS.items():
            for packet in manager.receive(tenant):
                datagram, ports = parse(packet)
                assert len(packet) == int.from_bytes(packet[2:4]) <= 1500
                assert packet[16:20] == OUR_ADDRESS
                if ports:
                    assert ports[1] in granted
                    if packet[6] & 0x20:
                        owners[datagram] = tenant
                else:
                    assert owners[datagram] == tenant
                delivered += 1
        assert len(manager.sent()) <= 1
    assert delivered > ROUNDS / 10
    assert manager.live_frames() <= 64


@pytest.mark.parametrize("seed", SEEDS)
def test_a_tenant_sends_only_from_its_own_ports_to_those_who_reached_them(answering, seed):
    manager, chance = answering, random.Random(seed)
    manager.arrive(frame(tcp_to(7000)), frame(tcp_to(8000)))
    assert manager.receive(ALICE) and manager.receive(BOB)
    good = []
    for port in [7000, 8000]:
        good += [[udp_from(port)], [tcp_from(port, flags="A")]]
        good += [fragments(udp_from(port, bytes(40)), 16)]
    corpus = good * 8 + [[each] for each in REFUSED.values()]
    owners, accepted = {}, 0
    for step in range(ROUNDS):
        manager.set_time(step * SECOND // 100)
        tenant = chance.choice([ALICE, BOB])
        records = batch(*(damage(chance, each) for each in chance.choice(corpus)))
        if chance.random() < 0.2:
            records = damage(chance, records)
        accepted += int(manager.command("send", tenant, records.hex()))
        for sent in manager.sent():
            if sent[12:14] == b"\x08\x06":
                continue
            datagram, ports = parse(sent[14:])
            assert sent[26:34] == OUR_ADDRESS + bytes([10, 0, 2, 9])
            assert len(sent) == max(60, 14 + int.from_bytes(sent[16:18]))
            if ports:
                assert ports == (min(PORTS[tenant]), PEER_PORT)
                is_never_split = sent[20] & 0x60 == 0x40 and len(sent) <= 14 + ALWAYS_FITS
                assert is_never_split or owners.setdefault(datagram, tenant) == tenant
            else:
                assert owners[datagram] == tenant
    assert accepted > ROUNDS / 10
    for second in range(100, 104):
        manager.set_time(second * SECOND)
        manager.run_due_timers()
    assert manager.live_frames() == 0
