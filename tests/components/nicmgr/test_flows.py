"""How long the manager remembers who may be answered, and at whose cost, on the host."""

from tests.components.nicmgr.support.packets import FAR, GATEWAY, GATEWAY_MAC, arp, frame
from tests.components.nicmgr.support.simulator import ALICE, BOB, SECOND, simulated
from tests.components.nicmgr.support.talk import (
    own,
    packet,
    peer,
    reach,
    with_destination_port,
    with_source_port,
)

DAY = 86_400 * SECOND
LOOSE_SHARE = 64 + (32_768 - 2 * 64) // 2  # of the first of two tenants
HEADER = frame(b"")


def hear(manager, tenant, template, ports):
    """From each of those ports. It reads as they come."""
    for start in range(0, len(ports), 500):
        some = ports[start : start + 500]
        assert manager.arrive(*(HEADER + with_source_port(template, each) for each in some))
        assert len(manager.receive(tenant)) == len(some)


def answered(manager, tenant, template, ports):
    manager.arrive(arp("is-at"), arp("is-at", GATEWAY, GATEWAY_MAC))
    count = manager.send(tenant, *(with_destination_port(template, each) for each in ports))
    manager.sent()
    return count


def accept(manager, tenant, port, ports, acknowledged=101):
    hear(manager, tenant, packet(peer(1), own(port), flags="S"), ports)
    handshake = packet(own(port), peer(1), flags="SA", seq=100)
    assert answered(manager, tenant, handshake, ports) == len(ports)
    hear(manager, tenant, packet(peer(1), own(port), flags="A", ack=acknowledged), ports)


def flood(manager, tenant, port, count):
    hear(manager, tenant, packet((FAR, 1), own(port), flags="S"), range(1, count + 1))


def test_ten_thousand_idle_connections_outlast_a_flood_and_only_its_target_forgets_anything():
    connections, forged, closed, reset = range(1, 10_001), [20_000], [20_001], [20_002]
    data = packet(own(7000), peer(1), flags="A")
    with simulated(connect="") as manager:
        accept(manager, ALICE, 7000, [*connections, *closed, *reset])
        accept(manager, ALICE, 7000, forged, acknowledged=7)
        assert answered(manager, ALICE, packet(own(7000), peer(1), flags="FA"), closed) == 1
        assert answered(manager, ALICE, data, closed) == 1
        hear(manager, ALICE, packet(peer(1), own(7000), flags="R"), reset)
        manager.set_time(4 * DAY)
        reach(manager, BOB, packet(peer(9), own(8000)))

        flood(manager, ALICE, 7000, LOOSE_SHARE + 3000)
        assert answered(manager, ALICE, data, connections) == 10_000
        assert answered(manager, ALICE, data, forged + closed + reset) == 0
        assert answered(manager, BOB, packet(own(8000), peer(9)), [9]) == 1
        refusal = packet(own(7000), (FAR, 1), flags="R")
        assert answered(manager, ALICE, refusal, range(1, 2900)) == 0
        assert answered(manager, ALICE, refusal, range(3100, 4100)) == 1000


def test_room_that_others_left_idle_is_taken_only_after_two_minutes():
    """Among 4,000 tenants each is promised 4, and 16,768 are shared."""
    tenants = range(1, 4001)
    with simulated(",".join(f"{each}:{each}" for each in tenants), connect="") as manager:
        for tenant in tenants[:14]:
            flood(manager, tenant, tenant, (8500 >> (tenant - 1)) + 10)
        request, reply = packet(peer(1), own(4000)), packet(own(4000), peer(1))
        for seconds, kept in [(119, range(4, 7)), (122, range(30, 31))]:
            manager.set_time(seconds * SECOND)
            manager.arrive(*(HEADER + with_source_port(request, each) for each in range(1, 31)))
            batch = manager.receive_once(4000, 8192)
            ports = [int.from_bytes(each[20:22]) for each in batch]
            assert answered(manager, 4000, reply, ports) == len(ports) >= 4
            manager.receive(4000)
            assert answered(manager, 4000, reply, range(1, 31)) in kept


def test_a_restarted_tenant_keeps_its_peers_and_a_stranger_gets_none():
    with simulated(f"7000:{ALICE}*,8000:{BOB}", connect="") as manager:
        for tenant, port, kept in [(ALICE, 7000, 0), (BOB, 8000, 200)]:
            manager.command("meet", tenant, 1 << 32 | tenant)
            accept(manager, tenant, port, range(1, 101))
            hear(manager, tenant, packet(peer(1), own(port), flags="S"), range(101, 201))
            manager.command("meet", tenant, 2 << 32 | tenant)
            refusal = packet(own(port), peer(1), flags="R")
            assert answered(manager, tenant, refusal, range(1, 201)) == kept


def test_each_of_forty_thousand_tenants_can_answer_whatever_the_others_hold():
    grants = ",".join(f"{each}:{each}" for each in range(1, 40_001))
    with simulated(grants, connect="") as manager:
        for tenant in range(1, 20):
            flood(manager, tenant, tenant, (8500 >> (tenant - 1)) + 2)
        for port in (1, 2):
            reach(manager, 40_000, packet(peer(port), own(40_000)))
            assert answered(manager, 40_000, packet(own(40_000), peer(1)), [1, 2]) == 1
