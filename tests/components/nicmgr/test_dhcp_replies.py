"""Odd, bad and damaged replies from DHCP servers, under sanitizers."""

import ipaddress
import random

import pytest

from tests.components.nicmgr.support.damage import SEEDS, mend_header_checksum
from tests.components.nicmgr.support.dhcp_client import BOUND, UNBOUND, asking, bind, next_message
from tests.components.nicmgr.support.dhcp_server import ACK, DISCOVER, NAK, OFFER, Message, reply
from tests.components.nicmgr.support.packets import GATEWAY_MAC
from tests.components.nicmgr.support.simulator import SECOND

SERVER_AND_TIME = bytes([54, 4, 10, 0, 2, 3, 51, 4, 0, 0, 3, 232])
NETMASK = bytes([1, 4, 255, 255, 255, 0])
ROUTERS = bytes([3, 8, 10, 0, 2, 2, 10, 0, 2, 1])
UDP_HEADER, MESSAGE = 34, 42  # offsets in a frame


def patched(data, offset, new):
    """Without a UDP checksum, so that it is not what gives the change away."""
    data = data[: UDP_HEADER + 6] + bytes(2) + data[MESSAGE:]
    return data[:offset] + new + data[offset + len(new) :]


def test_offers_that_are_bad_or_not_ours_are_ignored():
    with asking() as client:
        _, discover = next_message(client)
        good = reply(discover, OFFER)
        bad = {
            "other transaction": reply(discover, OFFER, bootp={"xid": discover.bootp.xid ^ 1}),
            "other client": reply(discover, OFFER, bootp={"chaddr": b"others"}),
            "to another machine": reply(discover, OFFER, to=(GATEWAY_MAC, None)),
            "a request": reply(discover, OFFER, bootp={"op": 1}),
            "other hardware": reply(discover, OFFER, bootp={"htype": 6}),
            "an acknowledgement": reply(discover, ACK),
            "UDP checksum": good[:-2] + b"\1" + good[-1:],
            "UDP length": patched(good, UDP_HEADER + 4, b"\0\xff"),
            "source port": patched(good, UDP_HEADER, b"\0\x44"),
            "cookie": patched(good, MESSAGE + 236, b"x"),
            "cut option": reply(discover, OFFER, raw=b"\x35\1\2" + SERVER_AND_TIME + b"\1\4\xff"),
            "no server": reply(discover, OFFER, server_id=None),
            "no time": reply(discover, OFFER, lease_time=0),
        }
        for address in ["0.0.0.0", "127.0.0.1", "224.0.0.1", "10.0.2.255", "10.0.2.0"]:
            bad[address] = reply(discover, OFFER, address)
        for netmask in ["255.0.255.0", "255.255.255.254", "255.255.255.255"]:
            bad[netmask] = reply(discover, OFFER, subnet_mask=netmask)
        for name, offer in bad.items():
            client.arrive(offer)
            client.set_time(0)
            assert (client.sent(), client.live_frames()) == ([], 0), name
        client.arrive(patched(good, 0, b""))
        assert next_message(client)[0] == 0


def test_options_may_be_padded_unknown_unended_and_in_the_name_fields():
    with asking() as client:
        fields = {"file": NETMASK + b"\xff", "sname": b"\0" + ROUTERS + b"\xff"}
        for kind in [OFFER, ACK]:
            options = bytes([0, 0, 53, 1, kind, 12, 3, 1, 2, 3, 80, 0, 52, 1, 3]) + SERVER_AND_TIME
            client.arrive(reply(next_message(client)[1], kind, bootp=fields, raw=options))
        assert client.command("host") == BOUND


def test_a_router_outside_the_subnet_is_left_out():
    with asking() as client:
        bind(client, router="10.0.3.1")
        assert client.command("host") == "10.0.2.15/24 0.0.0.0"


def damaged(chance, data):
    data = bytearray(patched(data, 0, b""))
    for _ in range(chance.choice([0, 1, 1, 2, 6])):
        start, end = chance.choice([(12, 80), (86, len(data)), (MESSAGE + 236, len(data))])
        data[chance.randrange(start, end)] = chance.choice([0, 4, 52, 255, chance.randrange(256)])
    if chance.random() < 0.3:
        del data[chance.choice([chance.randint(MESSAGE, len(data)), -chance.randint(1, 30)]) :]
        data[16:18] = (len(data) - 14).to_bytes(2)
        data[38:40] = (len(data) - UDP_HEADER).to_bytes(2)
    return mend_header_checksum(data)


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_replies_never_give_it_an_unsound_address(seed):
    chance = random.Random(seed)
    with asking() as client:
        _, discover = next_message(client)
        overloaded = {
            "bootp": {"file": NETMASK * 21, "sname": ROUTERS * 6},
            "dhcp-option-overload": 3,
        }
        corpus = {
            kind: [reply(discover, kind, lease_time=30, **each) for each in [{}, overloaded]]
            for kind in [OFFER, ACK, NAK]
        }
        transaction, kinds, hosts = discover.bootp.xid.to_bytes(4), [OFFER], set()
        for step in range(3000):
            template = chance.choice(corpus[chance.choice(kinds)])
            client.arrive(damaged(chance, patched(template, MESSAGE + 4, transaction)))
            hosts.add(client.command("host"))
            client.set_time(step * SECOND)
            for sent in client.sent():
                if sent[12:14] == b"\x08\x00" and sent[23] == 17:  # not a refusal by ICMP
                    transaction = sent[MESSAGE + 4 : MESSAGE + 8]
                    kinds = [OFFER] if sent[MESSAGE + 242] == DISCOVER else [ACK, ACK, ACK, NAK]
                    last = sent
            if step % 50 == 0:
                client.command("link")  # or a long lease would end the test
        assert client.live_frames() <= 64 and Message(last)  # some became early fragments
    assert len(hosts) > 3
    for host in hosts - {UNBOUND}:
        own, gateway = (
            ipaddress.ip_interface(host.split()[0]),
            ipaddress.ip_address(host.split()[1]),
        )
        assert own.network.network_address < own.ip < own.network.broadcast_address
        assert not (own.is_loopback or own.is_multicast)
        assert gateway.is_unspecified or (gateway in own.network and gateway != own.ip)
