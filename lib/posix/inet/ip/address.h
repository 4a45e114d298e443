/* IP addresses of both versions in one form: IPv4's are ::ffff:a.b.c.d. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Sixteen bytes in network order. */
struct ip {
    uint64_t first, second;
};

#define IP_MAPPED_MARK 0xffff0000U

/* Numbers for IPv4's are in network order too. */
static inline struct ip ip_from_v4(uint32_t number)
{
    return (struct ip){0, (uint64_t)number << 32 | IP_MAPPED_MARK};
}

static inline uint32_t ip_to_v4(struct ip address)
{
    return address.second >> 32;
}

static inline bool ip_is_v4(struct ip address)
{
    return address.first == 0 && (uint32_t)address.second == IP_MAPPED_MARK;
}

static inline bool ip_equal(struct ip one, struct ip other)
{
    return one.first == other.first && one.second == other.second;
}

static inline bool ip_is_any(struct ip address)
{
    return address.first == 0 && (address.second == 0 || address.second == IP_MAPPED_MARK);
}

static inline struct ip ip_loopback(bool is_v4)
{
    return is_v4 ? ip_from_v4(0x0100007f) : (struct ip){0, 1ULL << 56};
}

static inline bool ip_is_loopback(struct ip address)
{
    return ip_is_v4(address) ? (uint8_t)ip_to_v4(address) == 127
                             : ip_equal(address, ip_loopback(false));
}

static inline bool ip_is_broadcast(struct ip address)
{
    return ip_equal(address, ip_from_v4(UINT32_MAX));
}

static inline bool ip_is_multicast(struct ip address)
{
    return ip_is_v4(address) ? (ip_to_v4(address) & 0xf0) == 0xe0 : (uint8_t)address.first == 0xff;
}

/* What an IP header says. */
struct envelope {
    struct ip from, to;
    uint8_t protocol, hops, service;
    bool is_local; /* it never leaves the component */
};

/* The two ends of a conversation. Ports are in host order. */
struct ends {
    struct ip local, remote;
    uint16_t local_port, remote_port;
};
