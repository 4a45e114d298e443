"""DHCP on booted images: against QEMU's server, and against one that the test plays."""

from tests.components.nicmgr.support.clients import assert_serves_stock_clients
from tests.components.nicmgr.support.dhcp_server import (
    ACK,
    DISCOVER,
    NAK,
    OFFER,
    REQUEST,
    SERVER,
    Message,
    reply,
)
from tests.components.nicmgr.support.echoes import SPEC, assert_quiet, exchange
from tests.components.nicmgr.support.packets import (
    ADDRESS,
    arp,
    frame,
    is_sent_copy,
    udp_from,
    udp_to,
)
from tests.support import booted, variant

WITH_DHCP = {'grants = ["nic"]': 'grants = ["nic"]\nparams = {address = "dhcp"}'}
OTHER = "10.0.2.16"


def test_memcached_serves_at_the_address_from_qemus_server(tmp_path):
    spec = variant("composer-specs/memcached.toml", tmp_path, WITH_DHCP)
    with booted(spec, publish=[11211]) as system:
        system.wait_for(r"is up at 10\.0\.2\.15/24, with gateway 10\.0\.2\.2, from DHCP server")
        assert_serves_stock_clients(system)


def test_a_lease_is_renewed_refused_and_replaced(tmp_path):
    with booted(variant(SPEC, tmp_path, WITH_DHCP), raw_frames=True) as system:

        def expect(kind):
            """Steps over announcements, and over repeats that a slow host has let pass."""
            while True:
                sent = system.frames.receive()
                if sent[12:14] == b"\x08\x00" and Message(sent).type == kind:
                    return Message(sent)

        def lease(address, **options):
            system.frames.send(reply(expect(DISCOVER), OFFER, address))
            system.frames.send(reply(expect(REQUEST), ACK, address, **options))
            system.wait_for(rf"\[bob\] address {address}$")

        system.wait_for(r"\] ready", count=3)
        lease(ADDRESS, renewal_time=1)
        renewal = expect(REQUEST)
        assert renewal.form[2:4] == (SERVER, ADDRESS)
        assert_quiet(system)
        system.frames.send(reply(renewal, ACK, renewal_time=1))

        system.frames.send(reply(expect(REQUEST), NAK))
        system.wait_for(r"\[bob\] address 0\.0\.0\.0$")
        system.wait_for(f"has lost {ADDRESS}: the DHCP server has refused")
        lease(OTHER)
        system.frames.receive()  # the announcement
        requests = [frame(udp_to(7000, dst=each)) for each in [ADDRESS, OTHER]]
        (echo,) = exchange(system, arp("is-at", target=OTHER), *requests)
        assert is_sent_copy(echo, udp_from(7000, src=OTHER))


def test_it_says_when_no_server_answers(tmp_path):
    with booted(variant(SPEC, tmp_path, WITH_DHCP), raw_frames=True, icount=True) as system:
        system.wait_for("no DHCP server has answered")
        assert [Message(system.frames.receive()).type for _ in range(3)] == [DISCOVER] * 3
