"""The DHCP client, on the host, with a clock that the tests set."""

import itertools

import pytest

from tests.components.nicmgr.support.dhcp_client import BOUND, UNBOUND, asking, bind, next_message
from tests.components.nicmgr.support.dhcp_server import (
    ACK,
    DECLINE,
    DISCOVER,
    EVERYONE,
    NAK,
    NO_ADDRESS,
    OFFER,
    REQUEST,
    SERVER,
    SERVER_MAC,
    Message,
    reply,
)
from tests.components.nicmgr.support.packets import (
    ADDRESS,
    BROADCAST,
    MAC,
    arp,
    frame,
    udp_from,
    udp_to,
)
from tests.components.nicmgr.support.simulator import ALICE, BOB, NEVER, SECOND

DISCOVERING = (DISCOVER, BROADCAST, EVERYONE, NO_ADDRESS, None, None)
SELECTING = (REQUEST, BROADCAST, EVERYONE, NO_ADDRESS, ADDRESS, SERVER)
RENEWING = (REQUEST, SERVER_MAC, SERVER, ADDRESS, None, None)
REBINDING = (REQUEST, BROADCAST, EVERYONE, ADDRESS, None, None)


@pytest.fixture
def client():
    with asking() as manager:
        yield manager


@pytest.mark.parametrize("to", [(MAC, None), (BROADCAST, EVERYONE)])
def test_it_takes_the_first_offer_and_tells_the_tenants(client, to):
    client.command("wait", ALICE, 1)
    client.command("wait", BOB, 2)
    _, discover = next_message(client)
    client.arrive(reply(discover, OFFER, to=to), reply(discover, OFFER, "10.0.2.99", to=to))
    _, request = next_message(client)
    assert (discover.form, request.form) == (DISCOVERING, SELECTING)
    assert request.bootp.xid == discover.bootp.xid
    assert (client.command("host"), client.woken) == (UNBOUND, [])

    client.arrive(reply(request, NAK, server_id="10.0.2.4"), reply(request, ACK, to=to))
    assert (client.command("host"), sorted(client.woken)) == (BOUND, [1, 2])
    (announcement,) = client.sent()
    assert announcement[12:14] == b"\x08\x06" and announcement[28:32] == announcement[38:42]
    assert client.arrive(frame(udp_to(7000))) == 1


def test_without_a_lease_nothing_passes(client):
    client.arrive(arp("who-has", target=NO_ADDRESS))
    assert client.arrive(frame(udp_to(7000)), frame(udp_to(7000, dst=NO_ADDRESS))) == 0
    assert client.send(ALICE, udp_from(7000), udp_from(7000, src=NO_ADDRESS)) == 0
    assert client.sent() == []


def test_without_a_server_it_says_so_once_and_backs_off(client):
    times, messages = zip(*(next_message(client) for _ in range(9)), strict=True)
    gaps = [later - earlier for earlier, later in itertools.pairwise(times)]
    assert gaps == pytest.approx([4, 8, 16, 32, 64, 64, 64, 64], abs=1)
    assert len(set(gaps)) == len(gaps)
    assert [each.bootp.secs for each in messages] == [int(each) for each in times]
    assert ["no DHCP server has answered" in each for each in client.reports] == [True]
    client.arrive(reply(messages[-1], OFFER))
    assert next_message(client)[1].form == SELECTING


def test_each_request_for_an_offer_repeats_the_seconds_of_its_discovery(client):
    *_, discover = (next_message(client)[1] for _ in range(3))
    client.set_time(client.now + 2 * SECOND)
    client.arrive(reply(discover, OFFER))
    requests = [next_message(client)[1] for _ in range(4)]
    assert discover.bootp.secs >= 10
    assert {(each.form, each.bootp.secs) for each in requests} == {(SELECTING, discover.bootp.secs)}


def test_an_offer_that_is_never_confirmed_is_given_up(client):
    client.arrive(reply(next_message(client)[1], OFFER))
    assert [next_message(client)[1].form for _ in range(5)] == [SELECTING] * 4 + [DISCOVERING]
    assert "has not confirmed" in client.reports[0]


def test_it_renews_then_rebinds_then_lets_go(client):
    bind(client)
    client.command("wait", ALICE, 1)
    expected = [(time, RENEWING) for time in [500, 687.5, 781.25, 841.25]]
    expected += [(time, REBINDING) for time in [875, 937.5, 997.5]]
    for time, form in expected:
        now, message = next_message(client)
        assert (now, message.form, client.command("host")) == (time, form, BOUND)
    now, message = next_message(client)
    assert (now, message.form, client.command("host")) == (1000, DISCOVERING, UNBOUND)
    assert client.woken == [1] and "its lease has run out" in client.reports[-1]


@pytest.mark.parametrize(
    ("options", "renewal", "rebinding"),
    [
        ({"renewal_time": 10, "rebinding_time": 20}, 10, 20),
        ({"renewal_time": 95, "rebinding_time": 100}, 50, 87.5),
        ({"rebinding_time": 40}, 20, 40),
    ],
)
def test_the_servers_times_count_if_they_are_in_order(client, options, renewal, rebinding):
    bind(client, lease_time=100, **options)
    assert [next_message(client)[0] for _ in range(2)] == [renewal, rebinding]


def test_a_renewed_lease_counts_from_its_request_and_troubles_nobody(client):
    bind(client)
    client.command("wait", ALICE, 1)
    _, request = next_message(client)
    client.set_time(530 * SECOND)
    client.arrive(reply(request, ACK), reply(request, NAK))
    assert next_message(client)[0] == 1000
    assert (client.command("host"), client.woken, len(client.reports)) == (BOUND, [], 1)


def test_an_endless_lease_needs_no_timer(client):
    bind(client, lease_time=2**32 - 1)
    assert client.set_time(10 * SECOND) == NEVER


def test_after_a_new_link_another_server_can_move_it_to_another_subnet(client):
    bind(client)
    client.command("link")
    _, request = next_message(client)
    assert request.form == REBINDING
    other = {"server_id": "172.16.0.1", "router": "172.16.0.1", "subnet_mask": None}
    client.arrive(reply(request, ACK, "172.16.5.5", **other))
    assert client.command("host") == "172.16.5.5/16 172.16.0.1"
    assert client.arrive(frame(udp_to(7000))) == client.send(ALICE, udp_from(7000)) == 0
    assert client.arrive(frame(udp_to(7000, dst="172.16.5.5"))) == 1


def test_a_refusal_ends_the_lease_at_once_and_more_of_them_slow_it_down(client):
    bind(client)
    now, message = next_message(client)
    for pause in [0, 4, 8]:
        client.arrive(reply(message, NAK, NO_ADDRESS, to=(BROADCAST, EVERYONE)))
        assert client.command("host") == UNBOUND
        later, discover = next_message(client)
        assert (later - now, discover.form) == (pytest.approx(pause, abs=1), DISCOVERING)
        client.arrive(reply(discover, OFFER))
        now, message = next_message(client)


@pytest.mark.parametrize("seconds_later", [1, 3])
def test_an_address_that_proves_to_be_taken_is_declined(client, seconds_later):
    bind(client)
    client.set_time(seconds_later * SECOND)
    client.arrive(arp("is-at", ADDRESS))
    if seconds_later == 3:
        assert (client.sent(), client.command("host")) == ([], BOUND)
        return
    assert [Message(each).form for each in client.sent()] == [(DECLINE, *SELECTING[1:])]
    now, message = next_message(client)
    assert (now, message.form, client.command("host")) == (11, DISCOVERING, UNBOUND)


def test_a_tenant_cannot_speak_to_the_server(client):
    bind(client)
    client.arrive(arp("is-at"))
    packet = udp_from(7000)
    assert client.send(ALICE, packet) == 1
    assert client.send(ALICE, packet[:22] + (67).to_bytes(2) + packet[24:]) == 0
