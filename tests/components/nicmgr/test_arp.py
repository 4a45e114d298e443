"""ARP, on the host."""

import pytest
from scapy.layers.l2 import ARP, Ether

from tests.components.nicmgr.support.packets import (
    ADDRESS,
    BROADCAST,
    FAR,
    GATEWAY,
    GATEWAY_MAC,
    MAC,
    PEER,
    PEER_MAC,
    arp,
    frame,
    is_sent_copy,
    udp_from,
    udp_to,
)
from tests.components.nicmgr.support.simulator import (
    ALICE,
    BOB,
    NEVER,
    SECOND,
    simulated,
    unconfigured,
)

OTHER, OTHER_MAC = "10.0.2.77", "02:00:00:00:00:77"


def request_for(address):
    request = ARP(op="who-has", hwsrc=MAC, psrc=ADDRESS, pdst=address)
    return frame(request, src=MAC, dst=BROADCAST, type=0x806).ljust(60, b"\0")


def destinations(frames):
    return [Ether(each).dst for each in frames]


def test_a_request_is_answered_and_its_sender_remembered(manager):
    manager.arrive(arp("who-has", OTHER, OTHER_MAC))
    reply = ARP(op="is-at", hwsrc=MAC, psrc=ADDRESS, hwdst=OTHER_MAC, pdst=OTHER)
    assert manager.sent() == [frame(reply, src=MAC, dst=OTHER_MAC, type=0x806).ljust(60, b"\0")]
    manager.send(ALICE, udp_from(7000, dst=OTHER))
    assert destinations(manager.sent()) == [OTHER_MAC]


def test_a_probe_for_our_address_is_answered(manager):
    manager.arrive(arp("who-has", "0.0.0.0", OTHER_MAC))
    assert destinations(manager.sent()) == [OTHER_MAC]


def test_others_talk_updates_entries_but_makes_none(manager):
    manager.arrive(arp("who-has", PEER, OTHER_MAC, target=PEER))
    manager.arrive(arp("who-has", OTHER, OTHER_MAC, target=PEER))
    manager.send(ALICE, udp_from(7000), udp_from(7000, dst=OTHER))
    assert destinations(manager.sent()) == [OTHER_MAC, BROADCAST]


def test_packets_for_far_machines_wait_for_the_gateway_and_keep_their_order(manager):
    """As many as the tenant's queue holds, but for the question's own buffer."""
    template = udp_from(7000, b"..", dst=FAR)
    packets = [template[:-2] + number.to_bytes(2) for number in range(520)]
    assert manager.send(ALICE, *packets) == 519
    assert manager.sent() == [request_for(GATEWAY)]
    manager.arrive(arp("is-at", GATEWAY, GATEWAY_MAC))
    sent = manager.sent()
    assert len(sent) == 64  # and then others get the lock
    manager.run_due_timers()
    sent += manager.sent()
    assert [each[34:44] for each in sent] == [each[20:] for each in packets[:519]]
    assert is_sent_copy(sent[0], packets[0])
    assert set(destinations(sent)) == {GATEWAY_MAC}
    assert (manager.state(ALICE), manager.set_time(SECOND)) == ((0, 0, 1), NEVER)
    assert manager.command("traffic", ALICE) == "0 519"


def test_a_tenant_answers_a_whole_subnet_of_strangers_at_once(manager):
    addresses = [f"10.0.2.{each}" for each in range(20, 255)]
    assert manager.send(ALICE, *(udp_from(7000, dst=each) for each in addresses)) == len(addresses)
    assert manager.sent() == [request_for(each) for each in addresses]
    manager.arrive(*(arp("is-at", each, OTHER_MAC) for each in addresses))
    assert [Ether(each).payload.dst for each in manager.sent()] == addresses
    assert (manager.state(ALICE), manager.live_frames()) == ((0, 0, 0), 0)


def test_a_silent_neighbour_is_asked_three_times(manager):
    manager.send(ALICE, *[udp_from(7000, dst=OTHER)] * 2)
    for second in [1, 2, 3]:
        assert manager.set_time(second * SECOND - 1) == second * SECOND
        assert manager.sent() == [request_for(OTHER)]
        manager.set_time(second * SECOND)
    assert (manager.sent(), manager.set_time(3 * SECOND)) == ([], NEVER)
    assert (manager.state(ALICE), manager.live_frames()) == ((0, 0, 2), 0)


def test_others_get_the_lock_while_many_questions_are_due(manager):
    assert manager.send(ALICE, *(udp_from(7000, dst=f"10.0.2.{x}") for x in range(20, 120))) == 100
    manager.sent()
    assert manager.set_time(SECOND) <= SECOND
    assert len(manager.sent()) == 64
    assert manager.set_time(SECOND) == 2 * SECOND
    assert len(manager.sent()) == 36


def test_a_waiting_packet_does_not_leave_from_an_address_that_was_given_up(manager):
    assert manager.send(ALICE, udp_from(7000, dst=OTHER)) == 1
    manager.sent()
    manager.command("address", "10.0.2.16/24")
    manager.arrive(arp("is-at", OTHER, OTHER_MAC))
    assert (manager.sent(), manager.state(ALICE), manager.live_frames()) == ([], (0, 0, 1), 0)


def test_one_tenants_silent_neighbours_do_not_hold_up_another(manager):
    manager.command("address", f"{ADDRESS}/16")
    silent = (udp_from(7000, dst=f"10.0.{3 + x // 200}.{x % 200}") for x in range(258))
    assert manager.send(ALICE, *silent) == 256
    assert manager.send(BOB, udp_from(8000, dst=OTHER)) == 1
    manager.sent()
    manager.arrive(arp("is-at", OTHER, OTHER_MAC))
    assert destinations(manager.sent()) == [OTHER_MAC]


@pytest.mark.parametrize("answers", [True, False])
def test_a_thousand_tenants_share_one_question(answers):
    tenants = range(1, 1001)
    template = udp_from(1, dst=FAR)
    with simulated(",".join(f"{each}:{each}" for each in tenants)) as manager:
        for tenant in tenants:
            assert manager.send(tenant, template[:20] + tenant.to_bytes(2) + template[22:]) == 1
        manager.set_time(SECOND)
        assert manager.sent() == [request_for(GATEWAY)] * 2
        if answers:
            manager.arrive(arp("is-at", GATEWAY, GATEWAY_MAC))
            manager.run_due_timers()
            assert sorted(int.from_bytes(each[34:36]) for each in manager.sent()) == list(tenants)
        manager.set_time(2 * SECOND)
        manager.set_time(3 * SECOND)
        manager.run_due_timers()
        assert manager.set_time(3 * SECOND) == NEVER
        assert {manager.state(each) for each in tenants} == {(0, 0, 0 if answers else 1)}
        assert manager.live_frames() == 0


def test_questions_end_in_any_order(manager):
    addresses = [f"10.0.2.{20 + each}" for each in range(4)]
    for number, address in enumerate(addresses):
        manager.set_time(number)
        manager.send(ALICE, udp_from(7000, dst=address))
    manager.arrive(*(arp("is-at", addresses[each], OTHER_MAC) for each in [3, 1]))
    manager.sent()
    assert manager.set_time(SECOND) == SECOND + 2
    assert manager.set_time(SECOND + 2) == 2 * SECOND
    assert manager.sent() == [request_for(addresses[each]) for each in [0, 2]]


def test_packets_for_a_silent_neighbour_leave_room_for_those_that_arrive(manager):
    assert manager.send(ALICE, *[udp_from(7000, dst=OTHER)] * 600) == 519
    assert manager.arrive(*[frame(udp_to(7000))] * 300) == 260
    assert manager.arrive(*[frame(udp_to(8000))] * 300) == 134


def test_an_old_entry_is_used_while_it_is_checked_and_then_forgotten(manager):
    def send_at(second):
        manager.set_time(second * SECOND)
        manager.send(ALICE, udp_from(7000))
        return destinations(manager.sent())

    assert send_at(59) == [PEER_MAC]
    assert send_at(60) == [BROADCAST, PEER_MAC]
    assert send_at(60) == [PEER_MAC]
    manager.arrive(arp("is-at"))
    assert send_at(119) == [PEER_MAC]
    assert [send_at(second) for second in [120, 121, 122]] == [[BROADCAST, PEER_MAC]] * 3
    assert send_at(123) == [BROADCAST]


def test_a_full_table_keeps_the_newest_and_never_gives_a_wrong_address():
    template = arp("is-at")
    with unconfigured() as manager:
        manager.command("address", f"{ADDRESS}/8")
        manager.command("connect", f"{ALICE}-{ALICE}=10.0.0.0-10.255.255.255/0")
        manager.command("grants", f"7000:{ALICE}")
        for number in range(3000):
            sender = b"\2\0\0\0" + number.to_bytes(2) + b"\x0a\1" + number.to_bytes(2)
            manager.set_time(number)
            manager.arrive(template[:22] + sender + template[32:])
        for number in [*range(2999, 2500, -7), 0]:
            manager.send(ALICE, udp_from(7000, dst=f"10.1.{number >> 8}.{number & 255}"))
            (sent,) = manager.sent()
            assert sent[:6] == (b"\2\0\0\0" + number.to_bytes(2) if number else b"\xff" * 6)
