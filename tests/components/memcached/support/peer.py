"""The far end of a booted system's raw link, for tests that choose every TCP segment."""

from collections import defaultdict, deque
from contextlib import contextmanager

from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.l2 import ARP, Ether

from tests.components.memcached.support.client import PATIENCE, PORT
from tests.support import booted

GUEST_MAC, GUEST_IP = "52:54:00:12:34:56", "10.0.2.15"
PEER_MAC, PEER_IP = "52:54:00:00:00:02", "10.0.2.2"
ETHERNET = Ether(src=PEER_MAC, dst=GUEST_MAC)


class Peer:
    def __init__(self, frames):
        self.frames = frames
        self._next_port = 40000
        self.guest_ip = GUEST_IP
        self.waiting = defaultdict(deque)  # segments and datagrams by their destination port

    def connect(self, window=65535):
        self._next_port += 1
        return Connection(self, self._next_port, window)

    def send(self, segment):
        self.frames.send(bytes(ETHERNET / IP(src=PEER_IP, dst=self.guest_ip) / segment))

    def receive(self, port):
        while not self.waiting[port]:
            frame = Ether(self.frames.receive(timeout=PATIENCE))
            if ARP in frame and frame.pdst == PEER_IP:
                answer = ARP(
                    op="is-at", hwsrc=PEER_MAC, psrc=PEER_IP, hwdst=GUEST_MAC, pdst=frame.psrc
                )
                self.frames.send(bytes(ETHERNET / answer))
            elif UDP in frame:
                self.waiting[frame.dport].append(frame)
            elif TCP in frame:
                segment = frame[TCP]
                segment.data = bytes(segment.payload)[: frame[IP].len - 20 - 4 * segment.dataofs]
                self.waiting[segment.dport].append(segment)
        return self.waiting[port].popleft()


class Connection:
    def __init__(self, peer, port, window):
        self._peer = peer
        self._window = 65535
        self.port = port
        self.sent = 0  # the next sequence number each way
        self.received = 0
        self.send(flags="S", options=[("MSS", 1460)])
        answer = self.receive()
        assert answer.flags == "SA"
        self.initial_sequence_number = answer.seq
        self.sent = 1
        self.received = (answer.seq + 1) % 2**32
        self._window = window
        self.send()

    def send(self, data=b"", flags="PA", **fields):
        header = TCP(sport=self.port, dport=PORT, seq=self.sent, ack=self.received, **fields)
        header.flags, header.window = flags, self._window
        self._peer.send(header / data)
        self.sent += len(data)

    def set_window(self, window):
        """For the next segments."""
        self._window = window

    def open_window(self):
        self._window = 65535
        self.send()

    def receive(self):
        return self._peer.receive(self.port)

    def read(self, size):
        data = b""
        while len(data) < size:
            segment = self.receive()
            assert not segment.flags.R
            if segment.seq == self.received and segment.data:
                data += segment.data
                self.received = (self.received + len(segment.data)) % 2**32
                self.send()
        return data

    def read_until(self, end):
        data = b""
        while not data.endswith(end):
            data += self.read(1)
        return data


@contextmanager
def peer_of(spec, **options):
    with booted(spec, raw_frames=True, **options) as system:
        system.wait_for(r"\] serving memcached")
        yield Peer(system.frames)
