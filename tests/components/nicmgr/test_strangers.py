"""What a component that is made from a template gets of the one before it, on the host."""

import pytest
from scapy.layers.inet import IP, TCP

from tests.components.nicmgr.support.packets import ADDRESS, PEER, fragments
from tests.components.nicmgr.support.simulator import ALICE, BOB, simulated
from tests.components.nicmgr.support.talk import address_of, ends, on_wire, own, packet, peer, reach
from tests.components.nicmgr.test_rules import error_about

JOB, CACHE = ALICE, BOB
THE_JOB, THE_CACHE = (address_of(JOB), 80), (address_of(CACHE), 6379)
CONNECT = (
    f"{JOB}-{JOB}*={THE_CACHE[0]}-{THE_CACHE[0]}/6379,{PEER}-{PEER}/443;"
    f"{CACHE}-{CACHE}={THE_JOB[0]}-{THE_JOB[0]}/80"
)


@pytest.fixture
def manager():
    with simulated(f"8080:{JOB}=80*", connect=CONNECT) as simulator:
        start_job(simulator, 1)
        yield simulator


def start_job(manager, generation):
    manager.command("meet", JOB, generation << 32 | JOB)
    manager.command("attach", JOB, 0)


def call_cache(manager, **tcp):
    """Returns the end that the cache sees."""
    assert manager.send(JOB, packet(own(5000), THE_CACHE, **tcp)) == 1
    (got,) = manager.receive(CACHE)
    return ends(got)[0]


def resets(packets):
    return [(ends(each), IP(each).seq) for each in packets if IP(each)[TCP].flags == "R"]


@pytest.mark.parametrize("tcp", [{}, {"flags": "A", "ack": 77}], ids=["udp", "tcp"])
def test_a_job_gets_no_answer_that_was_meant_for_the_one_before(manager, tcp):
    first = call_cache(manager, **tcp)
    answer = packet(own(6379), first, b"secret", **tcp)
    assert manager.send(CACHE, answer) == 1 and len(manager.receive(JOB)) == 1
    start_job(manager, 2)
    assert manager.send(CACHE, answer, *fragments(packet(own(6379), first, bytes(4000)))) == 0
    assert manager.send(CACHE, error_about(packet(first, own(6379)), ADDRESS, first[0])) == 0
    assert manager.receive(JOB) == []
    assert resets(manager.receive(CACHE)) == [((first, own(6379)), 77)] * bool(tcp)
    assert manager.live_frames() == 0


def test_a_job_cannot_pass_for_the_one_before(manager):
    seen = set()
    for generation in range(1, 601):
        start_job(manager, generation)
        seen.add(call_cache(manager, flags="A"))
    assert len(seen) == 600


def test_all_fragments_of_a_jobs_datagram_come_from_one_address(manager):
    address, _ = call_cache(manager)
    assert manager.send(JOB, *fragments(packet(own(5000), THE_CACHE, bytes(4000)))) == 3
    assert [IP(each).src for each in manager.receive(CACHE)] == [address] * 3


def test_a_tenants_connection_to_a_job_is_reset_when_the_next_has_come(manager):
    data = packet(own(5000), THE_JOB, b"secret", flags="A", ack=77)
    assert manager.send(CACHE, packet(own(5000), THE_JOB, flags="S")) == 1
    assert len(manager.receive(JOB)) == 1
    assert manager.send(JOB, packet(own(80), (THE_CACHE[0], 5000), flags="SA")) == 1
    assert [*map(ends, manager.receive(CACHE))] == [(THE_JOB, own(5000))]
    assert manager.send(CACHE, data) == 1 and len(manager.receive(JOB)) == 1
    start_job(manager, 2)
    assert manager.send(CACHE, data) == 0 and manager.receive(JOB) == []
    assert resets(manager.receive(CACHE)) == [((THE_JOB, own(5000)), 77)]


def test_a_connection_from_outside_is_reset_when_the_next_job_has_come(manager):
    data = packet(peer(9), own(8080), b"secret", flags="A", ack=77)
    assert reach(manager, JOB, packet(peer(9), own(8080), flags="S"))
    assert reach(manager, JOB, data)
    start_job(manager, 2)
    assert reach(manager, JOB, data) == []
    assert resets(on_wire(manager)) == [((own(8080), peer(9)), 77)]
    assert manager.send(JOB, packet(own(80), peer(9), flags="A")) == 0


def test_a_job_has_its_promised_ports_whatever_those_before_it_took(manager):
    taken = []
    for generation in range(2, 200):
        start_job(manager, generation)
        taken.append(manager.lease(JOB, 1000, *peer(443), count=60_000)[0])
    assert taken[1:60] == [64] * 59
    assert sum(taken) < 0.67 * (65_536 - 16_384)
