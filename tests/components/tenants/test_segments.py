"""A small tenant against peers that choose every segment, and against Linux's own TCP."""

import random
import socket
from contextlib import ExitStack

import pytest
from scapy.layers.inet import IP, TCP, UDP

from tests.components.memcached.support.client import FRAME, PORT, Stream, get_reply, set_request
from tests.components.memcached.support.peer import ETHERNET, GUEST_IP, PEER_IP, Connection, peer_of
from tests.components.tenants.crowd import REFUSAL, at_once
from tests.components.tenants.specs import one_dense_tenant, one_lean_tenant, with_shortest_queues
from tests.support import booted
from tests.support.lossy_link import lossy_link

VALUE = random.Random(1).randbytes(1400)
REPLY = get_reply(b"k", VALUE)
PADDING = b"get absent" + b" " * 1400 + b"\r\n"
TOO_MANY_FOR_LEAN = 40


lean = pytest.mark.parametrize("spec", ["lean"], indirect=True)
dense_and_lean = pytest.mark.parametrize("spec", ["dense", "lean"], indirect=True)


@pytest.fixture(scope="module")
def spec(request, tmp_path_factory):
    is_lean = getattr(request, "param", "dense") == "lean"
    return (one_lean_tenant if is_lean else one_dense_tenant)(tmp_path_factory.mktemp("spec"))


@pytest.fixture
def peer(spec):
    with peer_of(spec) as booted_peer:
        yield booted_peer


@pytest.fixture
def prompt(peer):
    connection = peer.connect()
    connection.send(set_request(b"k", VALUE))
    assert connection.read(8) == b"STORED\r\n"
    return connection


def assert_served(connection, count=1):
    connection.send(b"get k\r\n" * count)
    assert connection.read(count * len(REPLY)) == REPLY * count


def was_reset(peer, connection):
    return any(segment.flags.R for segment in peer.waiting[connection.port])


def test_peers_that_do_not_read_hold_up_nobody_and_lose_nothing(peer, prompt):
    """Together they ask for 35 times the tenant's free memory."""
    stalled = [peer.connect(window=0) for _ in range(100)]
    for connection in stalled:
        connection.send(b"get k\r\n" * 40)
    assert_served(prompt, 40)
    assert not any(was_reset(peer, connection) for connection in stalled)
    for connection in stalled[0], stalled[-1]:
        connection.open_window()
        assert connection.read(40 * len(REPLY)) == REPLY * 40


def next_closed_window(connection):
    while (segment := connection.receive()).window > 0:
        pass
    return segment


@dense_and_lean
def test_input_that_finds_no_room_stays_with_its_sender(peer, prompt):
    hog, late = peer.connect(window=0), peer.connect(window=0)
    hog.send(b"get k\r\n")
    for _ in range(20):
        hog.send(PADDING)
    kept = next_closed_window(hog).ack
    assert 1 < kept < hog.sent

    late.send(b"get k\r\n")
    before = late.sent
    late.send(PADDING, flags="FPA")
    assert next_closed_window(late).ack == before
    assert_served(prompt, 40)

    late.sent = before
    late.open_window()
    assert late.read(len(REPLY)) == REPLY
    late.send(PADDING, flags="FPA")
    late.sent += 1
    assert late.read(5) == b"END\r\n"
    while not late.receive().flags.F:
        pass


def test_a_peer_that_ignored_the_closed_window_is_told_to_send_again(peer, prompt):
    """QEMU's user network does, and would wait for a timeout that has doubled meanwhile."""
    hog = peer.connect(window=0)
    hog.send(b"get k\r\n")
    for _ in range(20):
        hog.send(PADDING)
    next_closed_window(hog)
    assert_served(prompt)  # so all of that input has arrived
    hog.sent = peer.waiting[hog.port][-1].ack
    peer.waiting[hog.port].clear()
    hog.open_window()
    while not any(each.window for each in peer.waiting[hog.port]):
        assert_served(prompt)
    assert_served(prompt)  # so all that the tenant sent with that has come
    bare = [each for each in peer.waiting[hog.port] if each.window and not each.data]
    assert len(bare) >= 1 + 3
    assert {(each.ack, each.window) for each in bare} == {(hog.sent, bare[0].window)}


def test_one_peer_that_vanishes_holds_up_nobody(peer, prompt):
    gone = peer.connect()
    gone.send(b"get k\r\n" * 100)
    assert_served(prompt, 40)
    assert not was_reset(peer, gone)


@pytest.mark.long
def test_many_peers_that_vanish_give_way(peer, prompt):
    gone = [peer.connect() for _ in range(20)]
    for connection in gone:
        connection.send(b"get k\r\n" * 100)
    assert_served(prompt, 40)
    assert any(was_reset(peer, connection) for connection in gone)


@pytest.mark.long
def test_a_peer_is_not_taken_for_gone_while_the_tenant_loses_packets(peer, prompt):
    """Five retransmissions would end it otherwise. Its answers could be among the lost."""
    request = FRAME.pack(0, 0, 1, 0) + b"get" + b" a" * 700 + b"\r\n"
    costly = bytes(ETHERNET / IP(src=PEER_IP, dst=GUEST_IP) / UDP(sport=5000, dport=PORT) / request)
    crowd = [peer.connect() for _ in range(20)]
    for connection in crowd:
        connection.send(b"get k\r\n" * 100)
    first = crowd[0]

    def await_copies(count):
        while count > 0:
            segment = first.receive()
            assert not segment.flags.R
            count -= bool(segment.data) and segment.seq == first.received

    await_copies(5)
    for _ in range(30):  # paced by the manager's resets, so that the NIC's ring drops none
        for _ in range(40):
            peer.frames.send(costly)
        peer.send(TCP(sport=5001, dport=1, flags="S"))
        peer.receive(5001)
    await_copies(1)
    for _ in range(100):  # work enough for the tenant's timer to have judged the peer
        peer.send(UDP(sport=5002, dport=PORT) / request)
        peer.receive(5002)
    assert sum(b"END" in bytes(each) for each in peer.waiting[5000]) < 30 * 40, "nothing was lost"
    assert not was_reset(peer, first)


@dense_and_lean
def test_incomplete_datagrams_give_way(peer, prompt):
    for number in range(96):
        header = IP(src=PEER_IP, dst=GUEST_IP, id=number // 40, frag=number % 40 * 175, flags="MF")
        header.proto = "udp"
        peer.frames.send(ETHERNET / header / (bytes(UDP(dport=PORT)) + bytes(1392)))
    assert_served(prompt, 40)
    assert_served(peer.connect(), 40)


def test_a_syn_ends_time_wait(peer):
    """Each starts from the same sequence number, which is the worst that a peer can do."""
    for _ in range(3):
        connection = Connection(peer, 5000, 65535)
        connection.send(b"quit\r\n")
        while not connection.receive().flags.F:
            pass
        connection.received += 1
        connection.send(flags="FA")
        assert connection.receive().ack == connection.sent + 1


def test_only_the_first_syn_ack_gives_the_segment_size(peer):
    """test_published_ports.py shows what QEMU would do with a second."""

    def options():
        peer.send(TCP(sport=5000, dport=PORT, flags="S"))
        return dict(peer.receive(5000).options)

    assert options() == {"MSS": 1460}
    assert options() == {"NOP": None}


@lean
def test_a_refusal_is_repeated_until_it_is_acknowledged(peer, prompt):
    connections = [peer.connect() for _ in range(TOO_MANY_FOR_LEAN)]
    refused = connections[-1]
    lost = refused.receive()
    refused.send(b"mn\r\n")
    again = refused.receive()
    assert lost.data == again.data == REFUSAL
    assert again.flags.F and again.ack == refused.sent
    assert_served(prompt, 40)


def answer_to_syn(peer, port):
    peer.send(TCP(sport=port, dport=PORT, flags="S"))
    return peer.receive(port)


def next_words(peer, port):
    while not (segment := peer.receive(port)).data:
        assert not segment.flags.R
    return segment


def test_a_refusal_outlasts_a_request_that_completes_the_handshake(tmp_path):
    with peer_of(with_shortest_queues(tmp_path, ", connections = 2")) as peer:
        peer.connect()
        for port, flags in (5000, "PA"), (5001, "FPA"):
            start = (answer_to_syn(peer, port).seq + 1) % 2**32
            peer.send(TCP(sport=port, dport=PORT, flags=flags, seq=1, ack=start) / b"mn\r\n")
            words = next_words(peer, port)
            assert (words.data, words.seq, bool(words.flags.F)) == (REFUSAL, start, True)


@lean
def test_a_handshake_that_gives_way_is_refused_in_words(peer):
    """The peer takes the connection for open, if only its acknowledgement was lost."""
    start = (answer_to_syn(peer, 5000).seq + 1) % 2**32
    assert peer.receive(5000).flags == "SA"
    for _ in range(TOO_MANY_FOR_LEAN):
        peer.connect()
    words = next_words(peer, 5000)
    assert (words.data, words.seq, words.ack, bool(words.flags.F)) == (REFUSAL, start, 1, True)


def test_the_last_reply_outlasts_input_that_follows_the_close(peer, prompt):
    prompt.send(b"get k\r\nquit\r\n")
    while not prompt.receive().flags.F:
        pass
    prompt.send(b"mn\r\n")
    assert prompt.read(len(REPLY)) == REPLY


@pytest.mark.long
def test_linux_gets_every_byte_through_a_lossy_link_beside_peers_that_never_read(spec):
    value = random.Random(2).randbytes(100_000)

    def converse(number, _):
        own = b"own-%d" % number, random.Random(number).randbytes(20_000)
        with streams[number] as stream:
            stream.socket.settimeout(300)
            stream.send(b"get large\r\n%sget %s\r\n" % (set_request(*own), own[0]))
            stream.socket.shutdown(socket.SHUT_WR)
            return stream.read() == get_reply(b"large", value) + b"STORED\r\n" + get_reply(*own)

    with booted(spec, raw_frames=True) as system, ExitStack() as stack:
        system.wait_for("serving memcached")
        inside, _ = stack.enter_context(lossy_link(system.frames, 1))
        with inside(Stream, PORT, None, GUEST_IP) as stream:
            stream.set(b"large", value)
        for _ in range(20):
            stalled = stack.enter_context(inside(Stream, PORT, 4096, GUEST_IP))
            stalled.send(b"get large\r\n" * 10 + PADDING * 4)
        streams = [inside(Stream, PORT, None, GUEST_IP) for _ in range(16)]
        assert at_once(16, converse) == [True] * 16
