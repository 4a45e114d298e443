"""Packets between any two ports, built by scapy, and what became of them."""

from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Ether

from tests.components.nicmgr.support.packets import ADDRESS, PEER, frame

DNS_ALIAS = "240.1.0.53"
TCP_PROTOCOL, UDP_PROTOCOL = 6, 17


def address_of(component):
    return f"240.0.{component >> 8}.{component & 255}"


def packet(source, destination, payload=b"hello", **tcp):
    """Each end is (address, port). It is TCP if it has any of TCP's fields."""
    ip = (IPv6 if ":" in source[0] else IP)(src=source[0], dst=destination[0])
    ports = {"sport": source[1], "dport": destination[1]}
    return bytes(ip / (TCP(**ports, **tcp) if tcp else UDP(**ports)) / payload)


def own(port):
    return ADDRESS, port


def peer(port):
    return PEER, port


def parsed(raw):
    return (IPv6 if raw[0] >> 4 == 6 else IP)(raw)


def ends(raw):
    """Of an IP packet, whose checksums must be right."""
    given, again = parsed(raw), parsed(raw)
    del again.payload.chksum
    if IP in again:
        del again.chksum
    assert bytes(again) == bytes(given)
    return (given.src, given.sport), (given.dst, given.dport)


def on_wire(manager):
    """The IP packets that went out, without Ethernet's padding."""
    packets = [each[14:] for each in manager.sent() if Ether(each).type != 0x806]
    return [each if each[0] >> 4 == 6 else each[: IP(each).len] for each in packets]


def reach(manager, component, *packets):
    """They come from the wire. Returns what the tenant gets."""
    manager.arrive(*(frame(each, type=0x86DD if each[0] >> 4 == 6 else 0x800) for each in packets))
    return manager.receive(component)


def with_source_port(raw, port):
    """Quick, for floods. The manager does not look at TCP's and UDP's checksums."""
    return raw[:20] + port.to_bytes(2) + raw[22:]


def with_destination_port(raw, port):
    return raw[:22] + port.to_bytes(2) + raw[24:]
