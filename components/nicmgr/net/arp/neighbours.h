/* The MAC addresses that ARP and neighbour discovery have found, in a table of fixed size. */
#pragma once

#include "../wire/address.h"

enum {
    NEIGHBOUR_SET_BITS = 8,
    NEIGHBOUR_WAYS = 4,
};

struct neighbour {
    uint64_t check_at;      /* when to ask whether the MAC address still holds */
    struct address address; /* an unused entry is all zeros */
    struct mac mac;
    uint8_t unanswered;
} __attribute__((aligned(32)));

/* Fibonacci hashing, which spreads a subnet's consecutive addresses evenly. */
static inline uint32_t address_hash(struct address address, int bits)
{
    return (swap32(address_ipv4(address)) * 0x9e3779b9U) >> (32 - bits);
}

/* NULL if the address, which must not be 0, is unknown. */
struct neighbour *neighbour_find(struct address address);

/* An entry for a new address. In a full set, it is the one that was confirmed longest ago. */
struct neighbour *neighbour_make_room(struct address address);
