/* The headers of IPv6 and of its neighbour discovery. */
#pragma once

#include "address.h"

enum {
    ETHERNET_IPV6 = 0x86dd,
    PROTOCOL_FRAGMENT = 44,
    PROTOCOL_ICMPV6 = 58,
    IPV6_VERSION = 0x60,
    IPV6_MORE_FRAGMENTS = 1,
    IPV6_OFFSET_MASK = 0xfff8,
};

struct ipv6 {
    uint8_t version; /* in the high half */
    uint8_t class_and_flow[3];
    uint16_t payload_length;
    uint8_t protocol;
    uint8_t hops;
    struct address source;
    struct address destination;
} WIRE;

struct ipv6_fragment {
    uint8_t protocol;
    uint8_t reserved;
    uint16_t offset;
    uint32_t id;
} WIRE;

enum {
    ICMPV6_UNREACHABLE = 1,
    ICMPV6_TOO_BIG = 2,
    ICMPV6_TIME_EXCEEDED = 3,
    ICMPV6_ECHO_REQUEST = 128,
    ICMPV6_ECHO_REPLY = 129,
    ICMPV6_ROUTER_SOLICITATION = 133,
    ICMPV6_ROUTER_ADVERTISEMENT = 134,
    ICMPV6_NEIGHBOUR_SOLICITATION = 135,
    ICMPV6_NEIGHBOUR_ADVERTISEMENT = 136,

    ICMPV6_CODE_NO_PORT = 4,
};

enum {
    /* A message that still has these has not passed a router. */
    DISCOVERY_HOPS = 255,
    DISCOVERY_IS_SOLICITED = 0x40,
    DISCOVERY_OVERRIDES = 0x20,
    DISCOVERY_OPTION_UNIT = 8,
    DISCOVERY_SOURCE_MAC = 1,
    DISCOVERY_TARGET_MAC = 2,
    DISCOVERY_PREFIX = 3,
    PREFIX_IS_ON_LINK = 0x80,
    PREFIX_IS_AUTONOMOUS = 0x40,
};

struct neighbour_message {
    struct icmp icmp;
    struct address target;
} WIRE;

struct router_advertisement {
    uint8_t type;
    uint8_t code;
    uint16_t checksum;
    uint8_t hops;
    uint8_t flags;
    uint16_t lifetime;
    uint32_t timers[2];
} WIRE;

struct mac_option {
    uint8_t type;
    uint8_t units;
    struct mac mac;
} WIRE;

struct prefix_option {
    uint8_t type;
    uint8_t units;
    uint8_t bits;
    uint8_t flags;
    uint32_t valid_seconds;
    uint32_t preferred_seconds;
    uint32_t reserved;
    struct address prefix;
} WIRE;
