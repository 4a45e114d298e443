"""Who may talk to whom, and how ports and addresses are translated, on the host."""

import random
from errno import EACCES, ENETUNREACH

import pytest
from scapy.layers.inet import ICMP, IP, TCP, UDP, IPerror, UDPerror, defragment

from tests.components.nicmgr.support.damage import SEEDS, damage, mend_header_checksum
from tests.components.nicmgr.support.dhcp_client import asking, bind
from tests.components.nicmgr.support.packets import (
    ADDRESS,
    FAR,
    GATEWAY,
    GATEWAY_MAC,
    PEER,
    arp,
    fragments,
    frame,
)
from tests.components.nicmgr.support.simulator import (
    ALICE,
    BOB,
    DNS,
    DNS_PORT,
    SECOND,
    simulated,
)
from tests.components.nicmgr.support.talk import (
    DNS_ALIAS,
    UDP_PROTOCOL,
    address_of,
    ends,
    on_wire,
    own,
    packet,
    peer,
    reach,
)

CACHE = 5
CACHE_RULE = f"{address_of(CACHE)}-{address_of(CACHE)}/6379"
DNS_RULE = f"{DNS_ALIAS}-{DNS_ALIAS}/53"
# Alice may call one port of the peer, all of 192.0.2.0/24, DNS and the cache. Bob may only answer.
GRANTS = f"8080:{ALICE}=80,8081:{BOB}=80"
CONNECT = (
    f"{ALICE}-{ALICE}={PEER}-{PEER}/443,192.0.2.0-192.0.2.255/0,{DNS_RULE},{CACHE_RULE};"
    f"{CACHE}-{CACHE}="
)
KINDS = pytest.mark.parametrize("tcp", [{}, {"flags": "A"}], ids=["udp", "tcp"])


@pytest.fixture
def manager():
    with simulated(GRANTS, connect=CONNECT) as simulator:
        simulator.arrive(arp("is-at", GATEWAY, GATEWAY_MAC), arp("is-at", DNS, GATEWAY_MAC))
        yield simulator


def call(manager, destination, port=5000, **tcp):
    """Alice sends there. Returns the packet on the wire, and the machine's end."""
    assert manager.send(ALICE, packet(own(port), destination, **tcp)) == 1
    (sent,) = on_wire(manager)
    return sent, ends(sent)[0]


@KINDS
def test_two_tenants_bind_one_port_behind_two_of_the_machines(manager, tcp):
    for tenant, port in [(ALICE, 8080), (BOB, 8081)]:
        (got,) = reach(manager, tenant, packet(peer(9), own(port), **tcp))
        assert got == packet(peer(9), own(80), **tcp)
        assert manager.send(tenant, packet(own(80), peer(9), **tcp)) == 1
        assert [ends(each) for each in on_wire(manager)] == [(own(port), peer(9))]


def test_a_udp_checksum_is_zero_after_translation_only_if_it_was_before(manager):
    unchecked = bytes(IP(src=PEER, dst=ADDRESS) / UDP(sport=9, dport=8080, chksum=0))
    assert IP(reach(manager, ALICE, unchecked)[0])[UDP].chksum == 0
    to_zero = packet(peer(9), own(80), bytes(2))[26:28]
    (got,) = reach(manager, ALICE, packet(peer(9), own(8080), to_zero))
    assert got[26:28] == b"\xff\xff" and ends(got)


def test_a_tenant_answers_only_that_port_of_that_peer_from_the_port_that_it_reached(manager):
    reach(manager, BOB, packet(peer(9), own(8081)), packet(peer(10), own(8081), flags="S"))
    reach(manager, ALICE, packet(peer(11), own(8080)))
    forged = [
        packet(own(80), peer(10)),
        packet(own(80), peer(9), flags="A"),
        packet(own(80), peer(10), flags="S"),
        packet(own(80), peer(11)),
        packet(own(80), (GATEWAY, 9)),
        packet(own(81), peer(9)),
        packet(own(8081), peer(9)),
        packet(own(80), peer(443)),
        packet(own(80), (DNS_ALIAS, 53)),
        packet(own(80), (address_of(ALICE), 80)),
        packet(own(80), (address_of(CACHE), 6379)),
        packet(own(80), (address_of(999), 80)),
        fragments(packet(own(80), peer(10), bytes(4000)))[0],
    ]
    assert manager.send(BOB, *forged) == 0
    assert (manager.sent(), manager.refused(BOB)) == ([], len(forged))
    assert manager.receive(ALICE) == manager.receive(CACHE) == []
    assert manager.send(BOB, packet(own(80), peer(9)), packet(own(80), peer(10), flags="SA")) == 2


def test_a_packet_that_the_tenant_never_got_allows_no_answer(manager):
    manager.arrive(frame(packet(peer(9), own(8081))))
    assert manager.send(BOB, packet(own(80), peer(9))) == 0


@pytest.mark.parametrize(
    ("destination", "error"),
    [
        (peer(443), 0),
        (peer(444), EACCES),
        (("192.0.2.0", 1), 0),
        (("192.0.2.255", 65535), 0),
        (("192.0.3.0", 1), EACCES),
        (("192.0.1.255", 1), EACCES),
        ((DNS_ALIAS, 53), 0),
        ((DNS_ALIAS, 54), EACCES),
        ((DNS, DNS_PORT), EACCES),
        ((address_of(CACHE), 6379), 0),
        ((address_of(CACHE), 6380), EACCES),
        ((address_of(BOB), 80), EACCES),
    ],
)
def test_a_lease_and_a_packet_get_the_same_verdict(manager, destination, error):
    assert manager.lease(ALICE, 5000, *destination)[1] == error
    assert manager.send(ALICE, packet(own(5001), destination, flags="S")) == (not error)
    assert manager.refused(ALICE) == 2 * bool(error)


def test_a_lease_for_an_answer_needs_no_rule_unless_it_is_for_tcp(manager):
    reach(manager, BOB, packet(peer(9), own(8081)), packet(peer(9), own(8081), flags="S"))
    assert manager.lease(BOB, 80, *peer(9), UDP_PROTOCOL) == (1, 0)
    assert manager.lease(BOB, 80, *peer(9)) == (0, EACCES)


def test_a_lease_says_that_there_is_no_route():
    with simulated(GRANTS, gateway="", connect=CONNECT) as manager:
        assert manager.lease(ALICE, 5000, FAR, 80) == (0, ENETUNREACH)


@KINDS
def test_a_leased_port_hears_only_those_whom_its_tenant_may_call(manager, tcp):
    _, leased = call(manager, peer(443), **tcp)
    assert leased[1] >= 16384 and call(manager, (FAR, 7), **tcp)[1] == leased
    answer = packet(peer(443), leased, **tcp)
    assert reach(manager, ALICE, answer) == [packet(peer(443), own(5000), **tcp)]
    strangers = [packet(peer(444), leased, **tcp), packet(peer(443), leased, flags="S")]
    assert reach(manager, ALICE, *strangers) == []
    assert [TCP in IP(each) for each in on_wire(manager)] == [bool(tcp), True]


def test_a_given_port_can_start_what_connect_lists(manager):
    assert call(manager, peer(443), port=80)[1] == own(8080)


@pytest.mark.parametrize("port", [80, 5000])
def test_dns_has_one_address_wherever_the_server_is(manager, port):
    query, source = call(manager, (DNS_ALIAS, 53), port)
    assert ends(query)[1] == (DNS, DNS_PORT)
    large = random.Random(0).randbytes(4000)
    pieces = fragments(packet((DNS, DNS_PORT), source, large))
    (whole,) = defragment([*map(IP, reach(manager, ALICE, pieces[1], pieces[0], pieces[2]))])
    assert ends(bytes(whole)) == ((DNS_ALIAS, 53), own(port))

    assert manager.send(ALICE, *fragments(packet(own(port), (DNS_ALIAS, 53), large))) == 3
    (whole,) = defragment([*map(IP, on_wire(manager))])
    assert ends(bytes(whole)) == (source, (DNS, DNS_PORT))


def test_one_who_calls_the_name_server_by_its_own_address_hears_from_that():
    with simulated(GRANTS, connect=f"{ALICE}-{ALICE}={DNS_RULE},{DNS}-{DNS}/0") as manager:
        manager.arrive(arp("is-at", DNS, GATEWAY_MAC))
        for server in [(DNS_ALIAS, 53), (DNS, DNS_PORT)]:
            _, source = call(manager, server)
            (got,) = reach(manager, ALICE, packet((DNS, DNS_PORT), source))
            assert ends(got)[0] == server


@pytest.mark.parametrize(("param", "server"), [("dhcp", (PEER, 53)), (f"{PEER}:54", peer(54))])
def test_dhcp_names_the_name_server_unless_the_param_does(param, server):
    with asking(f"{ALICE}-{ALICE}={DNS_RULE}") as manager:
        assert manager.command("dns", param) == ""
        assert manager.lease(ALICE, 5000, DNS_ALIAS, 53) == (0, ENETUNREACH)
        bind(manager, name_server=PEER if param == "dhcp" else FAR)
        manager.arrive(arp("is-at"))
        assert ends(call(manager, (DNS_ALIAS, 53))[0])[1] == server


@KINDS
def test_tenants_talk_without_the_wire(manager, tcp):
    cache, alice = (address_of(CACHE), 6379), (address_of(ALICE), 5000)
    assert manager.send(CACHE, packet(own(6379), alice, **tcp)) == 0
    assert manager.send(ALICE, packet(own(5000), cache, **tcp)) == 1
    assert [*map(ends, manager.receive(CACHE))] == [(alice, own(6379))]
    assert manager.send(CACHE, packet(own(6379), (alice[0], 80), **tcp)) == 0
    assert manager.send(CACHE, packet(own(6379), alice, **tcp)) == 1
    assert [*map(ends, manager.receive(ALICE))] == [(cache, own(5000))]
    assert (manager.sent(), manager.live_frames()) == ([], 0)


def test_nobody_on_the_wire_can_pass_for_a_tenant_or_reach_one_without_ports(manager):
    assert reach(manager, ALICE, packet((address_of(CACHE), 6379), own(8080))) == []
    forged = [packet(peer(9), own(6379)), packet(peer(9), (address_of(CACHE), 6379))]
    assert reach(manager, CACHE, *forged) == []


def test_the_largest_datagram_passes_between_tenants_and_through_a_mapped_port(manager):
    largest = random.Random(1).randbytes(65507)

    def joined(pieces):
        (whole,) = defragment([*map(IP, pieces)])
        assert whole.load == largest
        return ends(bytes(whole))

    manager.send(ALICE, *fragments(packet(own(5000), (address_of(CACHE), 6379), largest)))
    assert joined(manager.receive(CACHE)) == ((address_of(ALICE), 5000), own(6379))
    inward = fragments(packet(peer(9), own(8081), largest))
    assert joined(reach(manager, BOB, *inward)) == (peer(9), own(80))
    manager.send(BOB, *fragments(packet(own(80), peer(9), largest)))
    assert joined(on_wire(manager)) == (own(8081), peer(9))


def test_a_tenant_that_floods_another_leaves_room_for_the_rest():
    with simulated(f"6379:{CACHE}", connect=f"{ALICE}-{BOB}={CACHE_RULE}") as manager:
        flood = [packet(own(5000), (address_of(CACHE), 6379))] * 1000
        for _ in range(2):
            first, second = manager.send(ALICE, *flood), manager.send(BOB, *flood)
            from_outside = manager.arrive(*[frame(packet(peer(9), own(6379)))] * 100)
            assert (first, second, from_outside) == (347, 116, 57)
            manager.receive(CACHE)


def test_a_flood_of_first_fragments_costs_no_other_tenant_its_datagram(manager):
    first, *rest = fragments(packet(peer(9), own(8080), bytes(4000)))
    manager.arrive(frame(first))
    for port in [8081, 6000]:
        flood = frame(fragments(packet((FAR, 9), own(port), bytes(16)), 16)[0])
        for number in range(300):
            manager.set_time(manager.now + 1)
            manager.arrive(
                mend_header_checksum(bytearray(flood[:18] + number.to_bytes(2) + flood[20:]))
            )
    assert len(manager.receive(BOB)) == 300
    assert len(reach(manager, ALICE, *rest)) == 3


def error_about(quoted, source=PEER, destination=ADDRESS, **icmp):
    return bytes(IP(src=source, dst=destination) / ICMP(**{"type": 3, "code": 3, **icmp}) / quoted)


def read_error(raw):
    message = IP(raw)
    assert raw[22:24] == error_about(raw[28:], type=raw[20], code=raw[21], **_mtu(message))[22:24]
    quoted = message[IPerror]
    return message.src, message.code, (quoted.src, quoted.sport), (quoted.dst, quoted.dport)


def _mtu(message):
    return {"nexthopmtu": message[ICMP].nexthopmtu}


def test_an_error_reaches_the_tenant_whose_packet_it_quotes_if_that_has_asked(manager):
    sent, _ = call(manager, peer(443))
    assert reach(manager, ALICE, error_about(sent)) == []
    manager.command("attach", ALICE, 0)
    (got,) = reach(manager, ALICE, error_about(sent))
    assert read_error(got) == (PEER, 3, own(5000), peer(443))
    (got,) = reach(manager, ALICE, error_about(sent[:28], GATEWAY, code=4, nexthopmtu=1280))
    assert read_error(got)[:2] == (GATEWAY, 4) and IP(got)[ICMP].nexthopmtu == 1280

    query, _ = call(manager, (DNS_ALIAS, 53))
    (got,) = reach(manager, ALICE, error_about(query, DNS))
    assert read_error(got) == (DNS_ALIAS, 3, own(5000), (DNS_ALIAS, 53))


def test_other_errors_reach_nobody(manager):
    manager.command("attach", ALICE, 0)
    sent, leased = call(manager, peer(443))
    bad = [
        error_about(packet(leased, peer(444))),
        error_about(packet(leased, (address_of(CACHE), 6379))),
        error_about(packet((FAR, leased[1]), peer(443))),
        error_about(sent[:27]),
        error_about(sent, chksum=1),
        error_about(sent, type=5),
    ]
    assert (reach(manager, ALICE, *bad), manager.sent()) == ([], [])


def test_udp_to_a_closed_port_is_refused_but_not_without_limit(manager):
    request = frame(packet(peer(9), own(6000)))
    manager.set_time(SECOND)
    manager.arrive(*[request] * 80)
    refusals = on_wire(manager)
    assert len(refusals) == 50 and read_error(refusals[0]) == (ADDRESS, 3, peer(9), own(6000))
    manager.set_time(SECOND + SECOND // 100)
    manager.arrive(*[request] * 80)
    assert len(manager.sent()) == 10


def test_a_tenant_may_refuse_only_a_datagram_that_reached_it(manager):
    (got,) = reach(manager, BOB, packet(peer(9), own(8081)))
    forged = [
        error_about(packet(peer(10), own(80)), ADDRESS, PEER),
        error_about(got, ADDRESS, GATEWAY),
        error_about(got, ADDRESS, PEER, code=4),
    ]
    assert manager.send(BOB, *forged) == 0
    assert manager.send(BOB, error_about(got, ADDRESS, PEER)) == 1
    assert [*map(read_error, on_wire(manager))] == [(ADDRESS, 3, peer(9), own(8081))]

    cache = (address_of(CACHE), 6379)
    manager.command("attach", ALICE, 0)
    manager.send(ALICE, packet(own(5000), cache))
    (got,) = manager.receive(CACHE)
    assert manager.send(CACHE, error_about(got, ADDRESS, address_of(ALICE))) == 1
    (got,) = manager.receive(ALICE)
    assert read_error(got) == (cache[0], 3, own(5000), cache) and UDPerror in IP(got)


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_packets_get_nowhere_that_the_rules_forbid(manager, seed):
    chance = random.Random(seed)
    manager.command("attach", ALICE, 0)
    (got,) = reach(manager, ALICE, packet(peer(9), own(8080)))
    targets = [peer(9), peer(443), (DNS_ALIAS, 53), (address_of(CACHE), 6379)]
    corpus = [[error_about(got, ADDRESS, PEER)]]
    for target in targets:
        whole = packet(own(80), target, bytes(40))
        corpus += [[whole], [packet(own(5000), target, flags="S")], fragments(whole, 16)]
    allowed, count = {peer(9), peer(443), (DNS, DNS_PORT)}, 0
    for _ in range(2000):
        manager.send(ALICE, *(damage(chance, each) for each in chance.choice(corpus)))
        for each in manager.sent():
            if each[12:14] == b"\x08\x00" and int.from_bytes(each[20:22]) & 0x1FFF == 0:
                port = each[62:64] if each[23] == 1 else each[36:38]
                assert (".".join(map(str, each[30:34])), int.from_bytes(port)) in allowed
                count += 1
        for each in manager.receive(CACHE):
            assert each[12:16] == bytes([240, 0, 0, ALICE])
            assert int.from_bytes(each[6:8]) & 0x1FFF or int.from_bytes(each[22:24]) == 6379
        assert manager.receive(BOB) == []
    assert count > 100


def test_a_tenant_cannot_spread_more_than_its_share_of_buffers_over_many_others():
    others = range(10, 40)
    rule = f"{address_of(others[0])}-{address_of(others[-1])}/0"
    with simulated(f"8081:{BOB}", connect=f"{ALICE}-{ALICE}={rule};10-39=") as manager:
        for _ in range(2):
            for each in others:
                flood = [packet(own(5000), (address_of(each), 80))] * 400
                assert manager.send(ALICE, *flood) >= 8
            assert manager.arrive(*[frame(packet(peer(9), own(8081)))] * 300) > 256
            assert sum(len(manager.receive(each)) for each in [BOB, *others]) > 1000


@pytest.mark.parametrize(("instance", "kept"), [(1 << 32 | ALICE, 100), (0, 8)])
def test_answers_to_a_tenant_that_has_ended_take_no_shared_buffer(manager, instance, kept):
    manager.command("meet", ALICE, 1 << 32 | ALICE)
    manager.send(ALICE, packet(own(5000), (address_of(CACHE), 6379)))
    manager.receive(CACHE)
    manager.command("meet", ALICE, instance)
    assert manager.send(CACHE, *[packet(own(6379), (address_of(ALICE), 5000))] * 100) == kept
