"""The whole manager, with DPDK's driver and QEMU's NIC, exchanging raw frames with the test."""

import random
import socket
from itertools import islice

import pytest
from scapy.layers.inet import ICMP, IP, TCP, defragment
from scapy.layers.l2 import ARP, Ether

from composer.run.qemu.network import DEFAULT_NIC, NIC_MODELS, nic_device
from tests.components.nicmgr.support.cases import IGNORED_ON_A_WIRE, NOBODYS, REFUSED
from tests.components.nicmgr.support.echoes import (
    ALICE,
    BOB,
    LATE,
    QUEUE_LIMIT,
    SPEC,
    assert_each_is_echoed_once,
    assert_quiet,
    command,
    exchange,
    send_as,
    started,
)
from tests.components.nicmgr.support.packets import (
    ADDRESS,
    BROADCAST,
    FAR,
    GATEWAY,
    GATEWAY_MAC,
    MAC,
    PEER_MAC,
    arp,
    fragments,
    frame,
    has_right_checksums,
    inward,
    is_sent_copy,
    tcp_from,
    tcp_to,
    udp_from,
    udp_to,
)
from tests.support import booted

NIC = nic_device("virtio")
DRIVERS = {"virtio": "net_virtio", "e1000": "net_e1000_em", "e1000e": "net_e1000_em"}
DRIVERS["virtio-legacy"] = DRIVERS["virtio"]


@pytest.fixture(scope="module", params=[*NIC_MODELS, "no-mpk"])
def system(request):
    """Each model with gates, and the default one without."""
    mpk = request.param in NIC_MODELS
    model = request.param if mpk else DEFAULT_NIC
    with started(mpk=mpk, nic=nic_device(model)) as running:
        running.model = model
        yield running


@pytest.fixture(autouse=True)
def leave_no_frames(request):
    system = request.getfixturevalue("system") if "system" in request.fixturenames else None
    yield
    if system:
        assert_quiet(system)


def test_it_announces_itself(system):
    line = system.wait_for(r"^\[nicmgr\] (.*) is up at (.*)")
    assert line.groups() == (f"{DRIVERS[system.model]} {MAC}", f"{ADDRESS}/24")
    announcement = Ether(system.first_frame)
    assert (announcement.dst, announcement.hwsrc) == (BROADCAST, MAC)
    assert announcement.psrc == announcement.pdst == ADDRESS


def test_it_answers_arp_and_ping_and_resets_tcp_to_nobody(system):
    payload = random.Random(0).randbytes(1472)
    ping = frame(inward() / ICMP() / payload)
    found, pong, reset = exchange(system, arp("who-has"), ping, frame(tcp_to(NOBODYS)), replies=3)
    assert (Ether(found).dst, Ether(found).op, Ether(found).hwsrc) == (PEER_MAC, 2, MAC)
    assert (Ether(pong)[ICMP].type, Ether(pong).load) == (0, payload)
    assert Ether(reset)[TCP].flags == "RA"
    assert has_right_checksums(pong) and has_right_checksums(reset)


def test_each_tenant_echoes_on_its_own_ports(system):
    """A tenant can answer only from its own ports, so an echo shows who got the packet."""
    for port in [ALICE, ALICE + 1, BOB]:
        for size in [0, 1, 17, 1472]:
            payload = random.Random(size).randbytes(size)
            (reply,) = exchange(system, frame(udp_to(port, payload)))
            assert is_sent_copy(reply, udp_from(port, payload))
        (reply,) = exchange(system, frame(tcp_to(port, b"data", flags="A")))
        assert is_sent_copy(reply, tcp_from(port, b"data", flags="A"))


def test_no_wake_up_is_lost_whatever_the_burst(system):
    """Runts are dropped inside the driver, so bursts of them look like an empty ring."""
    request, runt = frame(udp_to(BOB)), bytes(13)
    for count in [1] * 100 + list(range(1, 70, 3)):
        assert_each_is_echoed_once(system, count)
        exchange(system, *[runt] * count, request)


def test_the_largest_datagram_is_echoed_in_fragments(system):
    payload = random.Random(0).randbytes(65507)
    pieces = fragments(udp_to(BOB, payload))
    replies = exchange(system, *map(frame, pieces), replies=len(pieces))
    (whole,) = defragment([IP(each[14:]) for each in replies])
    assert (whole.sport, whole.load) == (BOB, payload)


def test_two_tenants_fragments_stay_apart(system):
    alices = fragments(udp_to(ALICE, b"a" * 2000, id=1))
    bobs = fragments(udp_to(BOB, b"b" * 2000, id=2))
    replies = exchange(system, *map(frame, [bobs[1], alices[0], bobs[0], alices[1]]), replies=4)
    wholes = defragment([IP(each[14:]) for each in replies])
    assert {each.sport: each.load for each in wholes} == {ALICE: b"a" * 2000, BOB: b"b" * 2000}


def test_bad_frames_reach_nobody(system):
    before = command(system, ALICE, b"!dropped", "dropped")
    exchange(system, *IGNORED_ON_A_WIRE, replies=0)
    assert_quiet(system)
    assert command(system, ALICE, b"!dropped", "dropped") == before


def test_a_tenant_sends_only_what_is_its_own(system):
    _, before = command(system, ALICE, b"!dropped", "dropped")
    for name, packet in REFUSED.items():
        assert send_as(system, ALICE, packet) == 0, name
    assert_quiet(system)
    assert command(system, ALICE, b"!dropped", "dropped") == [0, before + len(REFUSED)]

    assert send_as(system, BOB, REFUSED["another's UDP port"]) == 1
    assert is_sent_copy(system.frames.receive(), udp_from(BOB))


def test_an_idle_manager_repeats_its_arp_request_and_then_sends(system):
    for request in exchange(system, frame(udp_to(ALICE, b"far", src=FAR)), replies=2):
        assert (Ether(request)[ARP].op, Ether(request)[ARP].pdst) == (1, GATEWAY)
    system.frames.send(arp("is-at", GATEWAY, GATEWAY_MAC))
    while ARP in Ether(reply := system.frames.receive()):
        pass
    assert Ether(reply).dst == GATEWAY_MAC
    assert is_sent_copy(reply, udp_from(ALICE, b"far", dst=FAR))


def test_packets_wait_for_a_tenant_that_has_not_read_yet_and_hold_up_nobody(system):
    segment = frame(tcp_to(LATE, flags="A"))
    for _ in range(QUEUE_LIMIT // 40):
        exchange(system, *[segment] * 40, replies=0)
        assert_quiet(system)
    replies = exchange(system, segment, replies=QUEUE_LIMIT)
    assert {each[34:] for each in replies} == {tcp_from(LATE, flags="A")[20:] + bytes(6)}
    assert command(system, LATE, b"!dropped", "dropped") == [1, 0]


def test_a_new_instance_takes_the_running_nic_over(system):
    assert command(system, ALICE, b"!restart", "restarted") == [0]
    assert system.frames.receive() == system.first_frame
    assert_quiet(system, BOB)


def test_a_socket_reaches_a_tenant_through_qemus_user_network(mpk):
    with (
        booted(SPEC, mpk=mpk, publish=[BOB]) as running,
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as client,
    ):
        running.wait_for(r"\[bob\] ready")
        client.settimeout(10)
        client.connect(("127.0.0.1", running.ports[BOB]))
        for size in [10, 5000]:
            payload = random.Random(size).randbytes(size)
            client.send(payload)
            assert client.recv(65536) == payload


@pytest.mark.parametrize(
    "options", ["packed=on", "mrg_rxbuf=off", "rx_queue_size=1024", "vectors=0", "vectors=1"]
)
def test_other_kinds_of_ring_and_no_interrupt_work_too(options):
    with started(nic=f"{NIC},{options}") as running:
        for _ in range(15):
            assert_each_is_echoed_once(running, 40)


@pytest.mark.parametrize(
    ("pace", "accepted"), [(256, 400), pytest.param(1, 320, marks=pytest.mark.long)]
)
def test_a_sender_waits_for_a_slow_nic_but_not_for_ever(pace, accepted):
    """The NIC sends so many a second. The ring takes 256, and the backlog one more turn of 64."""
    with started(icount=True, nic=f"{NIC},tx=timer,x-txtimer={10**9},x-txburst={pace}") as running:
        assert command(running, BOB, b"!burst400 ", "accepted") == [accepted]
        assert command(running, BOB, b"!dropped", "dropped") == [0, 400 - accepted]
        if accepted == 400:
            assert len(set(exchange(running, replies=accepted))) == accepted


def test_more_packets_than_the_ring_holds_wait_for_arp_and_are_not_overtaken():
    with started(icount=True, nic=f"{NIC},tx=timer,x-txtimer=20000000") as running:
        running.frames.send(frame(udp_to(BOB, b"!burst500 ", src=FAR)))
        running.wait_for(r"\] accepted 500")
        running.frames.send(arp("is-at", GATEWAY, GATEWAY_MAC))
        running.frames.send(frame(udp_to(BOB, b"later", src=FAR)))
        packets = (each for each in iter(running.frames.receive, None) if IP in Ether(each))
        *burst, last = islice(packets, 501)
    assert [each[15] for each in burst] == [number % 256 for number in range(500, 0, -1)]
    assert is_sent_copy(last, udp_from(BOB, b"later", dst=FAR))
