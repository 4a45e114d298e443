/* The headers of IP, ICMP and UDP as they lie in a packet, and their checksum. */
#pragma once

#include <netinet/in.h>
#include <stddef.h>

#include "address.h"

enum {
    IP_MAX_BYTES = 65535,
    IP_DEFAULT_HOPS = 64,
    IPV6_LEAST_MTU = 1280,
    IPV4_MORE_FRAGMENTS = 0x2000,
    IPV4_OFFSET_MASK = 0x1fff, /* in eights of bytes */
    IPV6_MORE_FRAGMENTS = 1,
    IPV6_OFFSET_MASK = 0xfff8,
};

/* Numbers are in network order. */
struct __attribute__((packed, may_alias)) ipv4_header {
    uint8_t version_and_words, service;
    uint16_t length, identity, fragment;
    uint8_t hops, protocol;
    uint16_t checksum;
    uint32_t from, to;
};

struct __attribute__((packed, may_alias)) ipv6_header {
    uint32_t version_and_service;
    uint16_t payload_length;
    uint8_t protocol, hops;
    struct ip from, to;
};

struct __attribute__((packed, may_alias)) ipv6_fragment_header {
    uint8_t protocol, unused;
    uint16_t fragment;
    uint32_t identity;
};

struct __attribute__((packed, may_alias)) icmp_header {
    uint8_t type, code;
    uint16_t checksum;
    uint32_t detail;
};

/* TCP's starts with the same ports. */
struct __attribute__((packed, may_alias)) udp_header {
    uint16_t from_port, to_port, length, checksum;
};

enum {
    ICMPV4_UNREACHABLE = 3,
    ICMPV4_NO_PORT = 3,
    ICMPV6_UNREACHABLE = 1,
    ICMPV6_NO_PORT = 4,
    ICMPV6_TOO_BIG = 2,
};

static inline uint16_t swap16(uint16_t number)
{
    return __builtin_bswap16(number);
}

static inline size_t ip_header_bytes(struct ip address)
{
    return ip_is_v4(address) ? sizeof(struct ipv4_header) : sizeof(struct ipv6_header);
}

/* For the field of a transport's header, while that is 0. With the right one in place it gives 0.
 */
uint16_t posix_ip_checksum(const struct envelope *envelope, const void *bytes, size_t length);
