"""Bad packets, which the host tests and the booted tests both try."""

from scapy.layers.inet import ICMP, TCP, UDP, IPOption_LSRR

from tests.components.nicmgr.support.packets import (
    ADDRESS,
    BROADCAST,
    GATEWAY_MAC,
    PEER_PORT,
    altered,
    arp,
    fragments,
    frame,
    inward,
    outward,
    tcp_from,
    tcp_to,
    udp_from,
    udp_to,
)

OWN, OTHERS, NOBODYS = 7000, 8000, 6000  # ports, as the sending tenant sees them

_in = udp_to(OWN, b"12345678")
_request = arp("who-has")

# No tenant gets these frames, and nothing answers them.
IGNORED = {
    "empty": frame(b""),
    "cut IPv4 header": frame(_in[:19]),
    "cut payload": frame(udp_to(OWN, bytes(32))[:-1]),
    "other MAC address": frame(_in, dst=GATEWAY_MAC),
    "broadcast": frame(_in, dst=BROADCAST),
    "from a group": frame(_in, src=BROADCAST),
    "other type": frame(_in, type=0x86DD),
    "version 6": frame(altered(_in, version=6)),
    "short header length": frame(altered(_in, ihl=4)),
    "header beyond the packet": frame(altered(_in, ihl=15)),
    "length below the header": frame(altered(_in, len=19)),
    "above the MTU": frame(udp_to(OWN, bytes(1473))),
    "several buffers long": frame(udp_to(OWN, bytes(9000))),
    "header checksum": frame(altered(_in, chksum=1)),
    "other address": frame(udp_to(OWN, dst="10.0.2.16")),
    **{
        f"from {source}": frame(udp_to(OWN, src=source))
        for source in [ADDRESS, "0.0.0.0", "127.0.0.1", "224.0.0.1", "10.0.2.255", "10.0.2.0"]
    },
    "other protocol": frame(altered(tcp_to(OWN), proto=132)),
    "cut UDP header": frame(altered(_in[:27], len=27)),
    "cut TCP header": frame(altered(tcp_to(OWN)[:39], len=39)),
    "short TCP header length": frame(tcp_to(OWN, dataofs=4)),
    "TCP header beyond the packet": frame(tcp_to(OWN, dataofs=6)),
    "damaged UDP to nobody": frame(udp_to(NOBODYS, b"a")[:-1] + b"b"),
    "reset to nobody": frame(tcp_to(NOBODYS, flags="R")),
    "damaged TCP to nobody": frame(tcp_to(NOBODYS, chksum=1)),
    "damaged ping": frame(inward() / ICMP(chksum=1)),
    "cut ping": frame(inward(proto=1) / b"\x08\x00\xf7\xff"),
    "ping reply": frame(inward() / ICMP(type="echo-reply")),
    "fragment of odd length": frame(udp_to(OWN, b"123", flags="MF")),
    "fragment with half a TCP header": frame(fragments(tcp_to(OWN), 8)[0]),
    "cut ARP": _request[:-1],
    "ARP for another address": arp("who-has", target="10.0.2.16"),
    "ARP to another MAC address": frame(_request[14:], dst=GATEWAY_MAC, type=0x806),
    "ARP from a group": arp("who-has", mac=BROADCAST),
    **{
        f"ARP with another {name}": _request[:offset] + b"\x09" + _request[offset + 1 :]
        for name, offset in [
            ("hardware", 15),
            ("protocol", 17),
            ("hardware length", 18),
            ("protocol length", 19),
            ("operation", 21),
        ]
    },
}

# A NIC may pad a short frame, and that would mend a cut ARP request.
IGNORED_ON_A_WIRE = [each for name, each in IGNORED.items() if name != "cut ARP"]

_out = udp_from(OWN, b"12345678")

# The tenant with the port OWN, which the peer has reached by UDP, may not send these.
REFUSED = {
    "another's UDP port": udp_from(OTHERS),
    "another's TCP port": tcp_from(OTHERS),
    "nobody's port": udp_from(NOBODYS),
    "another's port in a first fragment": fragments(udp_from(OTHERS, bytes(64)), 32)[0],
    "fragment without its first": fragments(udp_from(OWN, bytes(64)), 32)[1],
    "a connection to the peer": tcp_from(OWN, flags="S"),
    "to another port of the peer": bytes(outward() / UDP(sport=OWN, dport=PEER_PORT + 1)),
    "to another machine": udp_from(OWN, dst="10.0.2.2"),
    "to another tenant": udp_from(OWN, dst="240.0.0.5"),
    "other source address": udp_from(OWN, src="10.0.2.16"),
    **{
        f"to {destination}": udp_from(OWN, dst=destination)
        for destination in [ADDRESS, "0.0.0.0", "127.0.0.1", "224.0.0.1", "10.0.2.255"]
    },
    "ICMP": bytes(outward() / ICMP()),
    "other protocol": altered(tcp_from(OWN), proto=132),
    "options": udp_from(OWN, options=[IPOption_LSRR(routers=["10.0.2.3"])]),
    "version 6": altered(_out, version=6),
    "empty": b"",
    "cut IPv4 header": _out[:19],
    "IPv4 length beyond the record": _out[:-1],
    "IPv4 length short of the record": _out + b"x",
    "cut UDP header": altered(_out[:24], len=24),
    "wrong UDP length": bytes(outward() / UDP(sport=OWN, dport=PEER_PORT, len=9)),
    "first fragment that is all of its datagram": altered(_out, flags="MF"),
    "fragment of odd length": bytes(outward(flags="MF") / UDP(sport=OWN, len=99) / b"123"),
    "TCP header beyond the packet": bytes(outward() / TCP(sport=OWN, dataofs=6)),
}
