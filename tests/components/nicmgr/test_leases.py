"""The machine's ports that tenants borrow, on the host."""

from errno import EADDRNOTAVAIL

import pytest

from tests.components.nicmgr.support.packets import PEER, arp
from tests.components.nicmgr.support.simulator import ALICE, BOB, SECOND, simulated
from tests.components.nicmgr.support.talk import (
    TCP_PROTOCOL,
    UDP_PROTOCOL,
    own,
    packet,
    peer,
    reach,
    with_source_port,
)

GIVEN = 30_000
SHARED = 65_536 - 16_384 - 1 - 2 * 64
QUOTA = 64 + (SHARED + 1) // 2  # of the first of two tenants
ALL = 60_000


def managed(star=""):
    return simulated(f"{GIVEN}:{BOB}=65535", connect=f"{ALICE}-{BOB}{star}={PEER}-{PEER}/0")


@pytest.fixture
def manager():
    with managed() as simulator:
        yield simulator


def take(manager, tenant, first=1, count=ALL):
    return manager.lease(tenant, first, *peer(80), count=count)


def machine_ports(manager, tenant, ports, **tcp):
    manager.arrive(arp("is-at"))
    template = packet(own(1), peer(80), **tcp)
    manager.send(tenant, *(with_source_port(template, each) for each in ports))
    return [int.from_bytes(each[34:36]) for each in manager.sent()]


def test_a_greedy_tenant_gets_half_and_no_port_is_lent_twice(manager):
    assert take(manager, ALICE) == (QUOTA, EADDRNOTAVAIL)
    count, _ = take(manager, BOB)
    assert count > 10_000
    ports = machine_ports(manager, ALICE, range(1, QUOTA + 100))
    assert ports[:20] != sorted(ports[:20])
    ports += machine_ports(manager, BOB, range(1, count + 100))
    assert len(set(ports)) == len(ports) == QUOTA + count
    assert min(ports) >= 16_384 and GIVEN not in ports


def test_a_port_is_held_until_both_protocols_have_released_it(manager):
    take(manager, ALICE)
    assert manager.lease(ALICE, 1, *peer(80), UDP_PROTOCOL) == (1, 0)
    for protocol, result in [
        (TCP_PROTOCOL, (0, EADDRNOTAVAIL)),
        (UDP_PROTOCOL, (1, EADDRNOTAVAIL)),
    ]:
        manager.command("release", ALICE, protocol, 1)
        assert take(manager, ALICE, QUOTA + 1, 2) == result


def test_a_released_port_still_hears_its_peer(manager):
    take(manager, ALICE, 5000, 1)
    (port,) = machine_ports(manager, ALICE, [5000])
    manager.command("release", ALICE, TCP_PROTOCOL, 5000)
    manager.set_time(1000 * SECOND)
    assert len(reach(manager, ALICE, packet(peer(80), own(port), flags="FA"))) == 1


def test_a_restarted_tenant_has_its_quota_again_and_hears_nothing_on_its_old_ports(manager):
    manager.command("meet", ALICE, 1 << 32 | ALICE)
    take(manager, ALICE)
    (port,) = machine_ports(manager, ALICE, [1])
    manager.command("meet", ALICE, 2 << 32 | ALICE)
    assert reach(manager, ALICE, packet(peer(80), own(port))) == []
    assert take(manager, ALICE, 30_000, 30_000) == (QUOTA, EADDRNOTAVAIL)


@pytest.mark.parametrize("successor", [BOB, ALICE], ids=["neighbour", "in the same place"])
def test_an_ended_tenants_ports_go_to_a_stranger_only_after_a_minute(successor):
    with managed("*") as manager:
        manager.command("meet", ALICE, 1 << 32 | ALICE)
        take(manager, ALICE)
        old = set(machine_ports(manager, ALICE, range(1, QUOTA + 1)))
        manager.command("meet", ALICE, 0)
        manager.set_time(59 * SECOND)
        early, _ = take(manager, successor)
        assert old.isdisjoint(machine_ports(manager, successor, range(1, early + 1)))
        manager.set_time(60 * SECOND)
        assert take(manager, successor) == (QUOTA, EADDRNOTAVAIL)


def test_a_tenant_that_never_asks_keeps_its_open_connection_whatever_else_it_sends(manager):
    kept, closed = machine_ports(manager, ALICE, [1, 2], flags="S")
    for port in (kept, closed):
        assert reach(manager, ALICE, packet(peer(80), own(port), flags="SA"))
    assert machine_ports(manager, ALICE, [2], flags="FA") == [closed]
    later = machine_ports(manager, ALICE, range(3, QUOTA + 10))
    assert len(later) == QUOTA + 7 and len(set(later)) == QUOTA - 1
    assert kept not in later and closed in later
