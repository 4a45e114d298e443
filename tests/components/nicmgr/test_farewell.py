"""The connections that a tenant had accepted are reset when it ends."""

from scapy.layers.inet import IP, TCP

from tests.components.nicmgr.support.packets import ADDRESS, frame
from tests.components.nicmgr.support.simulator import ALICE, BOB, simulated
from tests.components.nicmgr.support.talk import address_of, ends, on_wire, own, packet, peer, reach

SERVER = address_of(ALICE), 80


def answer(manager, client):
    """Five bytes beyond the numbers' wrap, and then a repeat of the first."""
    assert manager.send(ALICE, packet(own(80), client, b"12345", flags="A", seq=2**32 - 2)) == 1
    assert manager.send(ALICE, packet(own(80), client, b"1", flags="A", seq=2**32 - 2)) == 1


def resets(packets):
    return [(ends(each), str(IP(each)[TCP].flags), IP(each).seq) for each in packets]


def test_each_open_connection_gets_one_reset_with_the_number_that_its_peer_awaits():
    rule = f"{BOB}-{BOB}={SERVER[0]}-{SERVER[0]}/80"
    with simulated(f"8080:{ALICE}=80", connect=rule) as manager:
        manager.command("meet", ALICE, 1 << 32 | ALICE)
        for port in range(1, 71):
            reach(manager, ALICE, packet(peer(port), (ADDRESS, 8080), flags="A"))
            answer(manager, peer(port))
        manager.send(ALICE, packet(own(80), peer(70), flags="FA"))
        manager.send(BOB, packet(own(5000), SERVER, flags="A"))
        manager.receive(ALICE)
        answer(manager, (address_of(BOB), 5000))
        manager.receive(BOB)
        manager.sent()

        manager.command("meet", ALICE, 0)
        manager.command("meet", ALICE, 2 << 32 | ALICE)
        assert resets(on_wire(manager)) == [((own(8080), peer(n)), "R", 3) for n in range(1, 70)]
        assert resets(manager.receive(BOB)) == [((SERVER, own(5000)), "R", 3)]


def test_new_connections_wait_for_a_restart_and_are_refused_if_none_comes():
    rule = f"{BOB}-{BOB}={SERVER[0]}-{SERVER[0]}/80"
    with simulated(f"8080:{ALICE}=80", connect=rule) as manager:

        def knock():
            manager.arrive(frame(packet(peer(1), (ADDRESS, 8080), flags="S")))
            manager.send(BOB, packet(own(5000), SERVER, flags="S"))
            answers = [*on_wire(manager), *manager.receive(BOB)]
            return len(manager.receive(ALICE)), [str(IP(each)[TCP].flags) for each in answers]

        manager.command("meet", ALICE, 1 << 32 | ALICE)
        manager.command("meet", ALICE, 0)
        assert knock() == (2, [])
        manager.set_time(11 * 10**9)
        assert knock() == (0, ["RA", "RA"])
        manager.command("meet", ALICE, 2 << 32 | ALICE)
        assert knock() == (2, [])
