"""Real tenants: on each NIC model, and among frames that are damaged or too many."""

import itertools
import random
import struct

import pytest
from scapy.layers.inet import ICMP, TCP, UDP
from scapy.layers.l2 import Ether

from composer.run.qemu.network import NIC_MODELS, nic_device
from tests.components.nicmgr.support.cases import IGNORED
from tests.components.nicmgr.support.clients import assert_serves_stock_clients, udp_request
from tests.components.nicmgr.support.damage import (
    damage,
    mend_header_checksum,
    mend_transport_checksum,
)
from tests.components.nicmgr.support.packets import arp, fragments, frame, inward, tcp_to, udp_to
from tests.support import booted

VICTIM, OTHER = 11211, 11212
PROBER, PROBER_MAC = "10.0.2.200", "02:00:00:00:00:c8"
VALUE = b"VALUE key 0 5\r\nvalue\r\nEND\r\n"
SEEDS = [1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 12))]

_ports = itertools.count(1024)


@pytest.mark.parametrize("model", NIC_MODELS)
def test_each_model_serves_memcached(model):
    with booted("composer-specs/memcached.toml", publish=[11211], nic=nic_device(model)) as system:
        assert_serves_stock_clients(system)


@pytest.fixture(scope="module")
def system(mpk):
    with booted("tests/components/nicmgr/systems/caches.toml", mpk=mpk, raw_frames=True) as running:
        running.wait_for("serving memcached", count=2)
        assert ask(running, OTHER, b"set key 0 0 5\r\nvalue\r\n") == b"STORED\r\n"
        yield running
        assert "fault" not in running.console


def converse(system, segment):
    """Sends from the prober, and returns the next packet for that port of its."""
    system.frames.send(arp("is-at", PROBER, PROBER_MAC))
    system.frames.send(frame(inward(src=PROBER) / segment, src=PROBER_MAC))
    return answer_to(system, segment.sport)


def answer_to(system, port):
    while True:
        sent = system.frames.receive(timeout=30)
        if sent[:6].hex(":") == PROBER_MAC and sent[36:38] == port.to_bytes(2):
            return Ether(sent)


def ask(system, port, text):
    return converse(system, UDP(sport=next(_ports), dport=port) / udp_request(text)).load[8:]


def connect(system, port):
    """The header of a new connection's next segment."""
    ports = {"sport": next(_ports), "dport": port}
    return TCP(**ports, flags="PA", seq=1, ack=converse(system, TCP(**ports))[TCP].seq + 1)


def assert_answers(system, port):
    assert ask(system, port, b"get key\r\n") == VALUE
    header = connect(system, port)
    reply = converse(system, header / b"get key\r\n")
    while not reply[TCP].flags.P:
        reply = answer_to(system, header.sport)
    assert reply.load == VALUE
    header.flags, header.seq = "R", 10
    system.frames.send(frame(inward(src=PROBER) / header, src=PROBER_MAC))


def corpus_for(system):
    """Sound frames of every layer. The TCP segments belong to open connections."""
    get, odd = b"get other\r\n", b"set other 0 0 2000\r\n" + bytes(2000) + b"\r\n"
    headers = [(0, 0, 0, 0), (0, 1, 1, 0), (0, 0, 2, 0), (1, 65535, 65535, 65535)]
    packets = [udp_to(VICTIM, struct.pack("!4H", *each) + get) for each in headers]
    packets += [udp_to(VICTIM, udp_request(get)[:size]) for size in [0, 7, 8, 9, 99]]
    packets += [udp_to(VICTIM, udp_request(b"\x80\0\xff\xff\xff" + b"\xff" * 19))]
    packets += [bytes(inward() / ICMP() / b"ping"), tcp_to(VICTIM, options=[("MSS", 1)])]
    for size in [16, 1000]:
        packets += fragments(udp_to(VICTIM, udp_request(odd[: 3 * size])), size)
    for flags in ["PA", "PA", "FA", "SA", "UPA"]:
        header = connect(system, VICTIM)
        header.flags, header.options = flags, [("WScale", 14), ("SAck", (1, 2))]
        packets += [bytes(inward(src=PROBER) / header / get)] * 2
    return [arp("who-has"), arp("is-at"), *map(frame, packets)]


@pytest.mark.parametrize("seed", SEEDS)
def test_damage_at_every_layer_leaves_both_tenants_answering(system, seed):
    chance = random.Random(seed)
    for each in IGNORED.values():
        system.frames.send(each)
    for _ in range(5):
        corpus = corpus_for(system)
        for _ in range(8):
            for _ in range(50):
                damaged = damage(chance, chance.choice(corpus), keep=1)
                if chance.random() < 0.8:
                    damaged = mend_transport_checksum(mend_header_checksum(damaged))
                system.frames.send(damaged)
            assert ask(system, OTHER, b"get key\r\n") == VALUE
    assert_answers(system, OTHER)
    assert_answers(system, VICTIM)


def test_a_flood_on_one_tenant_leaves_the_other_answering(system):
    """Each request costs its tenant a hundred lookups, and no reply to one is waited for."""
    costly = frame(udp_to(VICTIM, udp_request(b"get" + b" x" * 100 + b"\r\n")))
    syn = frame(tcp_to(VICTIM))
    for round_number in range(30):
        system.frames.send(arp("is-at"))
        for number in range(40):
            port = (round_number * 40 + number + 1).to_bytes(2)
            system.frames.send(costly)
            system.frames.send(mend_transport_checksum(bytearray(syn[:34] + port + syn[36:])))
        assert_answers(system, OTHER)
    # The victim's queue may still be full, so this asks again after each frame that comes out.
    port = next(_ports)
    request = UDP(sport=port, dport=VICTIM) / udp_request(b"get key\r\n")
    again, sent = frame(inward(src=PROBER) / request, src=PROBER_MAC), b""
    while sent[:6].hex(":") != PROBER_MAC or sent[36:38] != port.to_bytes(2):
        system.frames.send(again)
        sent = system.frames.receive(timeout=30)
    assert sent.endswith(VALUE)
