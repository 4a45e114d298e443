/* The messages of IPv6's neighbour discovery (RFC 4861) that the manager sends. */
#pragma once

#include "../wire/ipv6.h"

static const struct address ALL_NODES = {0x02ff, 0x01ULL << 56};

/* The group that hears questions about an address. */
static inline struct address solicited_group(struct address address)
{
    return (struct address){0x02ff, (address.second & 0xffffffULL << 40) | 0xff01000000};
}

void solicit_neighbour(struct address target);
void solicit_routers(void);

/* Asks whether another machine has an address of ours. */
void solicit_duplicate(struct address target);

/* Answers for an address of ours; to all, if the asker has no address yet. */
void advertise(struct address target, struct address asker, struct mac askers_mac);
