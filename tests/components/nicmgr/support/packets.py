"""Packets for the tests, as bytes. Scapy builds them, so it is the judge of every checksum."""

import struct

from scapy.layers.inet import IP, TCP, UDP, fragment
from scapy.layers.l2 import ARP, Ether

MAC, ADDRESS = "52:54:00:12:34:56", "10.0.2.15"
PEER_MAC, PEER = "02:00:00:00:00:09", "10.0.2.9"
GATEWAY_MAC, GATEWAY = "02:00:00:00:00:02", "10.0.2.2"
BROADCAST = "ff:ff:ff:ff:ff:ff"
FAR = "192.0.2.7"  # beyond the gateway
PEER_PORT = 5555
ALWAYS_FITS = 576


def frame(packet, **fields):
    return bytes(Ether(**{"src": PEER_MAC, "dst": MAC, "type": 0x800, **fields})) + bytes(packet)


def arp(operation, sender=PEER, mac=PEER_MAC, target=ADDRESS, **fields):
    packet = ARP(op=operation, psrc=sender, hwsrc=mac, pdst=target, **fields)
    return frame(packet, src=mac, dst=BROADCAST if operation == "who-has" else MAC, type=0x806)


def inward(**fields):
    return IP(**{"src": PEER, "dst": ADDRESS, **fields})


def outward(**fields):
    return IP(**{"src": ADDRESS, "dst": PEER, **fields})


def udp_to(port, payload=b"", **fields):
    return bytes(inward(**fields) / UDP(sport=PEER_PORT, dport=port) / payload)


def udp_from(port, payload=b"", **fields):
    return bytes(outward(**fields) / UDP(sport=port, dport=PEER_PORT) / payload)


def tcp_to(port, payload=b"", **fields):
    return bytes(inward() / TCP(sport=PEER_PORT, dport=port, **fields) / payload)


def tcp_from(port, payload=b"", **fields):
    return bytes(outward() / TCP(sport=port, dport=PEER_PORT, **fields) / payload)


def fragments(packet, size=1480):
    return [bytes(each) for each in fragment(IP(packet), size)]


def altered(packet, **fields):
    """With other IPv4 fields, and the header checksum to match."""
    header = IP(packet[:20])
    for name, value in {"chksum": None, **fields}.items():
        setattr(header, name, value)
    return bytes(header) + packet[20:]


def is_sent_copy(sent, packet):
    """Whether a frame holds the packet, but for what the manager writes, with a right checksum."""
    flags = IP(packet).flags
    if len(packet) <= ALWAYS_FITS and not (flags.MF or IP(packet).frag):
        flags |= "DF"
    expected = altered(packet, id=int.from_bytes(sent[18:20]), flags=flags)
    return sent[14:] == expected.ljust(46, b"\0")


def has_right_checksums(sent):
    packet = Ether(sent)
    del packet[IP].chksum, packet[IP].payload.chksum
    return bytes(packet) == sent


def batch(*packets):
    return b"".join(struct.pack("<I", len(each)) + each + bytes(-len(each) % 4) for each in packets)


def unbatch(records):
    packets = []
    while records:
        (length,) = struct.unpack_from("<I", records)
        packets.append(records[4 : 4 + length])
        records = records[4 + length + -length % 4 :]
    return packets
