"""What IPv6's routers and neighbours say."""

from scapy.layers.inet6 import (
    ICMPv6ND_NA,
    ICMPv6ND_RA,
    ICMPv6NDOptDstLLAddr,
    ICMPv6NDOptPrefixInfo,
    ICMPv6NDOptSrcLLAddr,
    IPv6,
)

from tests.components.nicmgr.support.packets import GATEWAY_MAC, PEER_MAC, frame

OWN, LINK_LOCAL = "2001:db8::5054:ff:fe12:3456", "fe80::5054:ff:fe12:3456"
ROUTER, NEAR, FAR = "fe80::2", "2001:db8::9", "2001:db8:1::7"


def frame6(message, **fields):
    return frame(message, type=0x86DD, **fields)


def advertisement(prefix="2001:db8::", valid=86400, preferred=14400, hops=255, source=ROUTER):
    option = ICMPv6NDOptPrefixInfo(prefix=prefix, validlifetime=valid, preferredlifetime=preferred)
    message = IPv6(src=source, dst="ff02::1", hlim=hops) / ICMPv6ND_RA(routerlifetime=1800)
    message /= ICMPv6NDOptSrcLLAddr(lladdr=GATEWAY_MAC) / option
    return frame6(message, src=GATEWAY_MAC, dst="33:33:00:00:00:01")


def neighbour_is(address):
    message = IPv6(src=NEAR, dst=OWN, hlim=255) / ICMPv6ND_NA(tgt=address)
    return frame6(message / ICMPv6NDOptDstLLAddr(lladdr=PEER_MAC))
