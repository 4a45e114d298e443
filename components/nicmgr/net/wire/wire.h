/* Headers as they lie on the wire. Their fields, and every address here, are in network order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WIRE __attribute__((packed, may_alias))

/* Converts either way. Unlike htons, it is never a call. */
static inline uint16_t swap16(uint16_t value)
{
    return __builtin_bswap16(value);
}

static inline uint32_t swap32(uint32_t value)
{
    return __builtin_bswap32(value);
}

struct mac {
    uint8_t bytes[6];
} WIRE;

static const struct mac BROADCAST_MAC = {{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};

static inline bool mac_equal(const struct mac *a, const struct mac *b)
{
    return __builtin_memcmp(a, b, sizeof *a) == 0;
}

static inline bool mac_is_group(const struct mac *mac)
{
    return mac->bytes[0] & 1;
}

enum {
    ETHERNET_IPV4 = 0x0800,
    ETHERNET_ARP = 0x0806,
    ETHERNET_MIN_FRAME = 60,
    ETHERNET_MTU = 1500,
};

struct ethernet {
    struct mac destination;
    struct mac source;
    uint16_t type;
} WIRE;

enum {
    ARP_HARDWARE_ETHERNET = 1,
    ARP_REQUEST = 1,
    ARP_REPLY = 2,
};

struct arp {
    uint16_t hardware;
    uint16_t protocol;
    uint8_t hardware_bytes;
    uint8_t protocol_bytes;
    uint16_t operation;
    struct mac sender_mac;
    uint32_t sender;
    struct mac target_mac;
    uint32_t target;
} WIRE;

enum {
    IPV4_WITHOUT_OPTIONS = 0x45,
    IPV4_DONT_FRAGMENT = 0x4000,
    IPV4_MORE_FRAGMENTS = 0x2000,
    IPV4_OFFSET_MASK = 0x1fff,
    IPV4_OFFSET_UNIT = 8,
    /* RFC 1122 counts on every path to carry this much in one piece. */
    IPV4_ALWAYS_FITS = 576,
    IPV4_MAX_BYTES = 65535,
    IPV4_DEFAULT_HOPS = 64,
    PROTOCOL_ICMP = 1,
    PROTOCOL_TCP = 6,
    PROTOCOL_UDP = 17,
};

struct ipv4 {
    uint8_t version_and_words;
    uint8_t service;
    uint16_t length;
    uint16_t id;
    uint16_t fragment;
    uint8_t hops;
    uint8_t protocol;
    uint16_t checksum;
    uint32_t source;
    uint32_t destination;
} WIRE;

static inline uint32_t ipv4_header_bytes(const struct ipv4 *ip)
{
    return (ip->version_and_words & 0xfU) * 4;
}

static inline void *ipv4_payload(const struct ipv4 *ip)
{
    return (uint8_t *)ip + ipv4_header_bytes(ip);
}

static inline uint32_t ipv4_payload_bytes(const struct ipv4 *ip)
{
    return swap16(ip->length) - ipv4_header_bytes(ip);
}

/* Where the payload belongs in its datagram, in bytes. */
static inline uint32_t ipv4_offset(const struct ipv4 *ip)
{
    return (swap16(ip->fragment) & IPV4_OFFSET_MASK) * IPV4_OFFSET_UNIT;
}

static inline bool ipv4_has_more(const struct ipv4 *ip)
{
    return ip->fragment & swap16(IPV4_MORE_FRAGMENTS);
}

static inline bool ipv4_is_fragment(const struct ipv4 *ip)
{
    return ip->fragment & swap16(IPV4_MORE_FRAGMENTS | IPV4_OFFSET_MASK);
}

enum {
    ICMP_ECHO_REPLY = 0,
    ICMP_UNREACHABLE = 3,
    ICMP_ECHO_REQUEST = 8,
    ICMP_TIME_EXCEEDED = 11,

    ICMP_CODE_NO_PORT = 3,
};

struct icmp {
    uint8_t type;
    uint8_t code;
    uint16_t checksum;
    uint32_t detail;
} WIRE;

/* How both a TCP and a UDP header start. */
struct ports {
    uint16_t source;
    uint16_t destination;
} WIRE;

struct udp {
    struct ports ports;
    uint16_t length;
    uint16_t checksum;
} WIRE;

enum {
    TCP_FIN = 0x01,
    TCP_SYN = 0x02,
    TCP_RST = 0x04,
    TCP_ACK = 0x10,
};

struct tcp {
    struct ports ports;
    uint32_t sequence;
    uint32_t acknowledgement;
    uint8_t words; /* in the high half */
    uint8_t flags;
    uint16_t window;
    uint16_t checksum;
    uint16_t urgent;
} WIRE;

static inline uint32_t tcp_header_bytes(const struct tcp *tcp)
{
    return (tcp->words >> 4) * 4U;
}
