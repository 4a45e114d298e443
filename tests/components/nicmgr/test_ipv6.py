"""IPv6, on the host."""

import random
from errno import EACCES, ENETUNREACH

import pytest
from scapy.layers.inet import TCP
from scapy.layers.inet6 import (
    ICMPv6DestUnreach,
    ICMPv6EchoReply,
    ICMPv6EchoRequest,
    ICMPv6ND_NS,
    ICMPv6ND_RA,
    ICMPv6ND_RS,
    ICMPv6PacketTooBig,
    IPv6,
    IPv6ExtHdrDestOpt,
    IPv6ExtHdrFragment,
    fragment6,
)
from scapy.layers.l2 import Ether

from tests.components.nicmgr.support.damage import SEEDS, damage
from tests.components.nicmgr.support.ipv6 import (
    FAR,
    LINK_LOCAL,
    NEAR,
    OWN,
    ROUTER,
    advertisement,
    frame6,
    neighbour_is,
)
from tests.components.nicmgr.support.packets import GATEWAY_MAC, MAC, PEER_MAC
from tests.components.nicmgr.support.simulator import ALICE, BOB, SECOND, simulated, unconfigured
from tests.components.nicmgr.support.talk import ends, on_wire, packet, reach

GRANTS = f"8080:{ALICE}=80,8081:{BOB}=80"
CONNECT = f"{ALICE}-{BOB}=2001:db8::-2001:db8:ffff::/443"


def only_sent(manager):
    (sent,) = manager.sent()
    again = Ether(sent)
    del again[IPv6].payload.cksum
    assert bytes(again) == sent
    return Ether(sent)


def start(manager):
    manager.command("attach", ALICE, 1)
    manager.command("link6")


@pytest.fixture
def manager():
    """Alice has asked for IPv6, and Bob has not."""
    with simulated(GRANTS, connect=CONNECT) as simulator:
        start(simulator)
        simulator.arrive(advertisement())
        simulator.sent()
        yield simulator


def test_the_machine_is_deaf_to_ipv6_until_a_tenant_asks_and_then_finds_its_address():
    with simulated(GRANTS, connect=CONNECT) as manager:
        manager.arrive(advertisement())
        assert (manager.command("host6"), manager.sent()) == (":: ::", [])
        start(manager)
        assert manager.lease(ALICE, 5000, FAR, 443) == (0, ENETUNREACH)
        for seconds in [0, 4, 12]:
            manager.set_time(seconds * SECOND)
            asked = only_sent(manager)
            assert ICMPv6ND_RS in asked and (asked[IPv6].src, asked.hlim) == (LINK_LOCAL, 255)
        manager.arrive(advertisement(hops=254), advertisement(source=NEAR))
        assert manager.command("host6") == ":: ::"
        manager.command("wait", ALICE, 1)
        manager.arrive(advertisement())
        assert (manager.command("host6"), manager.woken) == (f"{OWN} {ROUTER}", [1])
        probe = only_sent(manager)
        assert (probe.dst, probe[IPv6].src, probe.tgt) == ("33:33:ff:12:34:56", "::", OWN)


def test_the_address_and_the_router_last_as_long_as_advertised(manager):
    manager.arrive(advertisement("2001:db8:2::"), advertisement(valid=1, preferred=0))
    for seconds, state in [(1799, f"{OWN} {ROUTER}"), (7199, f"{OWN} ::"), (7200, ":: ::")]:
        manager.set_time(seconds * SECOND)
        assert manager.command("host6") == state


def test_a_new_prefix_replaces_one_that_is_no_longer_preferred(manager):
    manager.arrive(advertisement(preferred=0), advertisement("2001:db8:2::"))
    assert manager.command("host6").startswith("2001:db8:2:0:5054")


@pytest.mark.parametrize(("seconds", "address"), [(1, "::"), (3, OWN)])
def test_an_address_is_given_up_only_while_it_is_new(manager, seconds, address):
    manager.set_time(seconds * SECOND)
    manager.arrive(neighbour_is(OWN), advertisement())
    assert manager.command("host6").split()[0] == address


def test_a_static_address_ignores_routers():
    with simulated(GRANTS, connect=CONNECT) as manager:
        assert manager.command("address6", "2001:db8::15/64") == ""
        assert manager.command("gateway6", "fe80::1") == ""
        start(manager)
        manager.arrive(advertisement("2001:db8:2::"))
        assert manager.command("host6") == "2001:db8::15 fe80::1"


def test_params_are_checked():
    bad = {
        "address6": [
            "dhcp",
            "2001:db8::1",
            "2001:db8::1/129",
            "10.0.0.1/8",
            "::1/64",
            "ff02::1/64",
        ],
        "gateway6": ["fe80::1"],
        "dns": ["dhcp", "10.0.2.3:", "10.0.2.3:65536", "10.0.2.3:53x", "example.org", "::1"],
    }
    with unconfigured() as manager:
        for key, texts in bad.items():
            manager.command("address6", "auto")
            assert all(manager.command(key, text) for text in texts)


def test_it_answers_solicitations_and_pings(manager):
    for target in [OWN, LINK_LOCAL]:
        question = IPv6(src=NEAR, dst="ff02::1:ff12:3456", hlim=255) / ICMPv6ND_NS(tgt=target)
        manager.arrive(frame6(question, dst="33:33:ff:12:34:56"))
        answer = only_sent(manager)
        assert (answer.dst, answer.tgt, answer.lladdr) == (PEER_MAC, target, MAC)
        assert (answer.R, answer.S, answer.O, answer.hlim) == (0, 1, 1, 255)
        manager.arrive(frame6(IPv6(src=NEAR, dst=target) / ICMPv6EchoRequest(data=b"odd")))
        assert only_sent(manager)[ICMPv6EchoReply].data == b"odd"
    manager.arrive(frame6(IPv6(src=NEAR, dst=OWN, hlim=255) / ICMPv6ND_NS(tgt=FAR)))
    assert manager.sent() == []


@pytest.mark.parametrize("tcp", [{}, {"flags": "A"}], ids=["udp", "tcp"])
def test_only_a_tenant_that_has_asked_gets_it_and_may_answer(manager, tcp):
    (got,) = reach(manager, ALICE, packet((FAR, 9), (OWN, 8080), **tcp))
    assert ends(got) == ((FAR, 9), (OWN, 80))
    assert manager.send(ALICE, packet((OWN, 80), (FAR, 9), **tcp)) == 1
    (sent,) = manager.sent()
    assert (Ether(sent).dst, ends(sent[14:])) == (GATEWAY_MAC, ((OWN, 8080), (FAR, 9)))

    assert reach(manager, BOB, packet((FAR, 9), (OWN, 8081), **tcp)) == []
    assert (TCP if tcp else ICMPv6DestUnreach) in Ether(*manager.sent())
    assert manager.send(BOB, packet((OWN, 80), (FAR, 443), **tcp)) == 0


def test_forged_packets_get_nowhere(manager):
    reach(manager, ALICE, packet(("10.0.2.9", 9), ("10.0.2.15", 8080)))
    allowed = packet((OWN, 5000), (FAR, 443))
    forged = [
        packet((OWN, 80), (FAR, 9)),
        packet((NEAR, 80), (FAR, 443)),
        packet((OWN, 80), ("::ffff:10.0.2.9", 9)),
        packet((OWN, 80), ("::ffff:240.0.0.4", 443)),
        packet((OWN, 80), (OWN, 443)),
        bytes(IPv6(src=OWN, dst=FAR) / IPv6ExtHdrDestOpt() / IPv6(allowed).payload),
        bytes(IPv6(src=OWN, dst=NEAR, hlim=255) / ICMPv6ND_RA()),
        allowed[:-1],
        allowed + b"x",
    ]
    assert (manager.send(ALICE, *forged), manager.sent()) == (0, [])
    assert manager.lease(ALICE, 5000, FAR, 80) == (0, EACCES)
    assert reach(manager, ALICE, packet(("::ffff:10.0.2.9", 9), (OWN, 8080))) == []


def test_a_packet_waits_for_its_neighbour_and_an_error_comes_back(manager):
    assert manager.send(ALICE, packet((OWN, 5000), (NEAR, 443))) == 1
    question = only_sent(manager)
    assert (question.dst, question[IPv6].dst) == ("33:33:ff:00:00:09", "ff02::1:ff00:9")
    manager.arrive(neighbour_is(NEAR))
    (sent,) = manager.sent()
    assert Ether(sent).dst == PEER_MAC and ends(sent[14:])[0][1] >= 16384
    for kind in [ICMPv6DestUnreach(code=4), ICMPv6PacketTooBig(mtu=1280)]:
        (got,) = reach(manager, ALICE, bytes(IPv6(src=NEAR, dst=OWN) / kind / sent[14:]))
        quoted = packet((OWN, 5000), (NEAR, 443))[:44] + sent[58:62]
        assert got == bytes(IPv6(src=NEAR, dst=OWN) / kind / quoted)


def pieces(source, destination, payload, id=7):
    whole = IPv6(packet(source, destination, payload))
    header = IPv6(src=whole.src, dst=whole.dst) / IPv6ExtHdrFragment(id=id)
    return [*map(bytes, fragment6(header / whole.payload, 1500))]


def test_the_largest_datagram_passes_both_ways_and_tenants_share_no_identification(manager):
    largest = random.Random(0).randbytes(65519)
    got = reach(manager, ALICE, *reversed(pieces((FAR, 9), (OWN, 8080), largest)))
    assert sorted(got) == sorted(pieces((FAR, 9), (OWN, 80), largest))
    manager.send(ALICE, *pieces((OWN, 80), (FAR, 9), largest))
    sent = on_wire(manager)
    (id,) = {each[44:48] for each in sent}
    assert sent == pieces((OWN, 8080), (FAR, 9), largest, int.from_bytes(id))

    manager.command("attach", BOB, 1)
    first, second = pieces((OWN, 80), (FAR, 443), bytes(2000))
    assert manager.send(BOB, second, first) == 1
    assert on_wire(manager)[0][44:48] != id


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_packets_harm_nothing_and_get_nowhere(manager, seed):
    chance = random.Random(seed)
    manager.send(ALICE, packet((OWN, 5000), (FAR, 443)))
    error = IPv6(src=FAR, dst=OWN) / ICMPv6DestUnreach() / on_wire(manager)[0]
    inward = [advertisement(), neighbour_is(NEAR), frame6(error)]
    inward += map(frame6, pieces((FAR, 443), (OWN, 8080), bytes(1500)))
    outward = [packet((OWN, 80), (FAR, 443)), *pieces((OWN, 80), (FAR, 443), bytes(1500))]
    count = 0
    for _ in range(1500):
        damaged = damage(chance, chance.choice(inward), keep=14)
        if damaged[20:21] == b"\x3a" and len(damaged) >= 58:
            damaged = with_icmp_checksum(damaged)
        manager.arrive(damaged)
        manager.sent()
        manager.send(ALICE, damage(chance, chance.choice(outward)))
        for each in manager.sent():
            if each[20] == 17:
                assert (each[38:42], each[56:58]) == (b"\x20\x01\x0d\xb8", (443).to_bytes(2))
                count += 1
        assert manager.receive(BOB) == []
    assert count > 20


def with_icmp_checksum(raw):
    body = raw[22:56] + bytes(2) + raw[58:] + bytes(len(raw) % 2)
    total = (int.from_bytes(body) + len(raw) - 54 + 58) % 0xFFFF
    return raw[:56] + (0xFFFF - total).to_bytes(2) + raw[58:]
