/* Addresses of either IP version, in network order. IPv4's are mapped, as ::ffff:a.b.c.d. */
#pragma once

#include "wire.h"

struct address {
    uint64_t first;
    uint64_t second;
};

/* As in composer/plan/names.py: 240.0.x.y is the tenant of id x.y, and 240.1.0.53 is DNS. */
enum {
    TENANTS_PREFIX = 0x00f0,
    DNS_ALIAS = 0x350001f0,
    DNS_PORT = 53,
    /* The first bytes of the addresses from which the instances in a template's place call. */
    FIRST_INSTANCES_BYTE = 241,
    INSTANCES_BYTES = 14,
};

#define MAPPED_IPV4 0xffff0000U

static inline struct address address_of_ipv4(uint32_t address)
{
    return (struct address){0, (uint64_t)address << 32 | MAPPED_IPV4};
}

static inline bool address_is_ipv4(struct address address)
{
    return address.first == 0 && (uint32_t)address.second == MAPPED_IPV4;
}

static inline uint32_t address_ipv4(struct address address)
{
    return address.second >> 32;
}

static inline bool address_equal(struct address a, struct address b)
{
    return a.second == b.second && a.first == b.first;
}

/* In host order, for comparing. */
static inline unsigned __int128 address_number(struct address address)
{
    return (unsigned __int128)__builtin_bswap64(address.first) << 64 |
           __builtin_bswap64(address.second);
}

static inline bool address_is_link_local(struct address address)
{
    return (address.first & 0xc0ff) == 0x80fe;
}

static inline bool address_is_multicast(struct address address)
{
    return (uint8_t)address.first == 0xff;
}

static inline uint32_t address_of_component(uint16_t component)
{
    return (uint32_t)swap16(component) << 16 | TENANTS_PREFIX;
}

static inline uint32_t address_of_instance(uint16_t component, uint32_t generation)
{
    return (uint32_t)swap16(component) << 16 | (generation & UINT8_MAX) << 8 |
           (FIRST_INSTANCES_BYTE + (generation >> 8) % INSTANCES_BYTES);
}

/* 0 unless the address is a tenant's, or an instance's. */
static inline uint16_t address_component(struct address address)
{
    uint32_t ipv4 = address_ipv4(address);
    bool is_private = (uint16_t)ipv4 == TENANTS_PREFIX ||
                      (uint8_t)(ipv4 - FIRST_INSTANCES_BYTE) < INSTANCES_BYTES;

    return is_private && address_is_ipv4(address) ? swap16(ipv4 >> 16) : 0;
}

static inline bool address_is_dns_alias(struct address address)
{
    return address_equal(address, address_of_ipv4(DNS_ALIAS));
}
