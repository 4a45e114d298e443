"""A DHCP server's messages. Scapy builds them and reads the client's."""

from scapy.layers.dhcp import BOOTP, DHCP
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether

from tests.components.nicmgr.support.packets import (
    ADDRESS,
    GATEWAY,
    MAC,
    frame,
    has_right_checksums,
)

SERVER, SERVER_MAC = "10.0.2.3", "02:00:00:00:00:03"
EVERYONE, NO_ADDRESS = "255.255.255.255", "0.0.0.0"
DISCOVER, OFFER, REQUEST, DECLINE, ACK, NAK = range(1, 7)


class Message:
    """One from the client, which must be well formed."""

    def __init__(self, sent):
        packet = Ether(sent)
        self.bootp = packet[BOOTP]
        assert has_right_checksums(sent) and (packet.sport, packet.dport) == (68, 67)
        assert len(self.bootp) >= 300 and self.bootp.op == self.bootp.htype == 1
        assert self.bootp.chaddr[: self.bootp.hlen].hex(":") == MAC
        assert packet[IP].src == self.bootp.ciaddr
        options = {each[0]: each[1] for each in packet[DHCP].options if isinstance(each, tuple)}
        self.type = options["message-type"]
        # What RFC 2131's table 4 sets apart.
        self.form = (
            self.type,
            packet.dst,
            packet[IP].dst,
            self.bootp.ciaddr,
            options.get("requested_addr"),
            options.get("server_id"),
        )


def reply(question, kind, address=ADDRESS, to=(MAC, None), bootp=(), raw=None, **changes):
    """`to` is its MAC and IPv4 destination. `raw` replaces the options; None drops one."""
    options = {"message-type": kind, "server_id": SERVER}
    if kind != NAK:
        options |= {"subnet_mask": "255.255.255.0", "router": GATEWAY, "lease_time": 1000}
    listed = [each for each in (options | changes).items() if each[1] is not None]
    fields = {"op": 2, "xid": question.bootp.xid, "chaddr": question.bootp.chaddr, **dict(bootp)}
    body = BOOTP(**{"yiaddr": address, "options": b"c\x82Sc", **fields})
    body /= DHCP(options=[*listed, "end"]) if raw is None else raw
    packet = IP(src=SERVER, dst=to[1] or address) / UDP(sport=67, dport=68) / body
    return frame(packet, src=SERVER_MAC, dst=to[0])
