"""The lwIP port's own parts, and what QEMU's user network would hide from it."""

from itertools import pairwise

import pytest
from scapy.layers.inet import IP, UDP, IPOption_NOP

from tests.components.memcached.support.client import FRAME, PORT, Datagrams
from tests.components.memcached.support.peer import ETHERNET, GUEST_IP, PEER_IP, peer_of
from tests.components.nicmgr.support import dhcp_server
from tests.components.nicmgr.support.packets import has_right_checksums
from tests.support import ROOT, booted, run_host_c, variant

SPEC = "tests/components/memcached/systems/small_tenant.toml"


def test_the_checksum_matches_its_definition():
    sources = [ROOT / "tests/components/memcached/host/checksum.c", ROOT / "lib/lwip/checksum.c"]
    assert run_host_c(sources) == "12000 agree\n"


@pytest.mark.parametrize("cpu", ["max", "max,-rdrand,-rdseed"])
def test_initial_sequence_numbers_follow_no_counter_and_no_fixed_seed(cpu):
    def from_a_fresh_system():
        with peer_of(SPEC, cpu=cpu) as peer:
            return [peer.connect().initial_sequence_number for _ in range(16)]

    first, second = from_a_fresh_system(), from_a_fresh_system()
    assert len({*first, *second}) == 32
    steps = [(later - earlier) % 2**32 for earlier, later in pairwise(first)]
    assert max(steps) - min(steps) > 2**28


def test_reordered_segments_and_a_lost_reply(mpk):
    with peer_of(SPEC, mpk=mpk) as peer:
        connection = peer.connect()
        connection.sent += len(b"set a 0 0")
        connection.send(b" 1\r\nx\r\n")
        end, connection.sent = connection.sent, 1
        connection.send(b"set a 0 0")
        connection.sent = end
        while not (lost := connection.receive()).data:
            pass
        assert connection.read(8) == lost.data == b"STORED\r\n"


def test_a_repeat_that_the_window_holds_back_gets_no_new_bytes():
    with peer_of(SPEC) as peer:
        connection = peer.connect()
        for _ in range(2):
            connection.send(b"mn\r\n")
            while not connection.receive().data:
                pass
        connection.set_window(2)
        for _ in range(4):
            connection.send()
        connection.set_window(65535)
        connection.send(b"get none\r\n")
        assert connection.read(13) == b"MN\r\nMN\r\nEND\r\n"


def test_replies_precede_the_close_when_quit_and_fin_share_a_segment(mpk):
    with peer_of(SPEC, mpk=mpk) as peer:
        connection = peer.connect()
        connection.send(b"mn\r\nquit\r\nmn\r\n", flags="FPA")
        segments = [connection.receive()]
        while not (segments[-1].flags.F or segments[-1].flags.R):
            segments.append(connection.receive())
        assert b"".join(segment.data for segment in segments) == b"MN\r\n"
        assert not segments[-1].flags.R


def datagram(request_id, **fields):
    return UDP(sport=4000, dport=PORT, **fields) / (FRAME.pack(request_id, 0, 1, 0) + b"mn\r\n")


def answered_id(peer):
    frame = peer.receive(4000)
    assert has_right_checksums(bytes(frame))
    assert frame[IP].src == peer.guest_ip
    return FRAME.unpack_from(bytes(frame[UDP].payload))[0]


def test_a_datagram_needs_a_right_checksum_or_none(mpk):
    with peer_of(SPEC, mpk=mpk) as peer:
        peer.send(datagram(1, chksum=0x1234))
        peer.send(datagram(2, chksum=0))
        header = IP(src=PEER_IP, dst=GUEST_IP, options=[IPOption_NOP()] * 4)
        peer.frames.send(ETHERNET / header / datagram(3, chksum=0x1234))
        peer.frames.send(ETHERNET / header / datagram(4))
        peer.send(datagram(5))
        assert [answered_id(peer) for _ in range(3)] == [2, 4, 5]


def test_a_tenant_follows_its_first_lease_and_a_changed_one(mpk, tmp_path):
    def answer(kind, address, **options):
        question = dhcp_server.Message(bytes(peer.receive(67)))
        while (question.type == dhcp_server.DISCOVER) != (kind == dhcp_server.OFFER):
            question = dhcp_server.Message(bytes(peer.receive(67)))  # that one was a repeat
        peer.frames.send(dhcp_server.reply(question, kind, address, **options))

    spec = variant(SPEC, tmp_path, {'["nic"]': '["nic"]\nparams = {address = "dhcp"}'})
    with peer_of(spec, mpk=mpk) as peer:
        for peer.guest_ip, seconds in ("10.0.2.50", 6), ("10.0.2.51", 1000):
            answer(dhcp_server.OFFER, peer.guest_ip)
            answer(dhcp_server.ACK, peer.guest_ip, lease_time=seconds)
            connection = peer.connect()
            connection.send(b"mn\r\n")
            assert connection.read(4) == b"MN\r\n"
            peer.send(datagram(1))
            assert answered_id(peer) == 1
            # Just this connection and the one for datagrams: the old address's has been closed.
            connection.send(b"stats conns\r\n")
            assert connection.read_until(b"END\r\n").count(b":state ") == 2
            if seconds < 1000:
                answer(dhcp_server.NAK, peer.guest_ip)


def test_a_round_sends_its_callbacks_output_before_it_returns(mpk):
    spec = "tests/components/memcached/systems/once.toml"
    with booted(spec, mpk=mpk, publish=[PORT]) as system, Datagrams(system.ports[PORT]) as client:
        system.wait_for("listening")
        assert client.ask(b"echo") == b"echo"


@pytest.mark.parametrize(("field", "change"), [("sent", 1 << 30), ("received", 1 << 30)])
def test_a_peer_that_disagrees_about_the_numbers_gets_no_endless_exchange(field, change):
    """Were each of its bare acknowledgements answered, it would answer each answer."""
    with peer_of(SPEC) as peer:
        connection = peer.connect()
        right = getattr(connection, field)
        setattr(connection, field, (right + change) % 2**32)
        for _ in range(100):
            connection.send(flags="A")
        setattr(connection, field, right)
        connection.send(b"mn\r\n")
        answers = 0
        while not connection.receive().data:
            answers += 1
        assert 1 <= answers < 100


def test_a_tenant_that_has_slept_for_hours_probes_a_silent_peer_and_keeps_it(tmp_path):
    obedient = f'"{ROOT}/tests/components/memcached/systems/obedient"'
    with peer_of(variant(SPEC, tmp_path, {'"memcached-tenant"': obedient})) as peer:
        connection = peer.connect()
        peer.send(UDP(sport=4000, dport=PORT) / b"order age connections")
        probe = connection.receive()
        assert not probe.flags.R and probe.seq == (connection.received - 1) % 2**32
        connection.send(b"mn\r\n")
        assert connection.read(4) == b"MN\r\n"
