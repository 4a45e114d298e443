/* What tenants' `connect` lists. Nothing here changes after the start, so it needs no lock. */
#pragma once

#include "../wire/address.h"

struct rule {
    unsigned __int128 low, high; /* as address_number gives them */
    uint16_t port;               /* in network order; 0 for any */
};

/* Replicas share theirs. */
struct rules {
    struct rules *next; /* of all */
    uint32_t count;
    struct rule list[];
};

/* Room for so many rules, of which there is none yet; or NULL. */
struct rules *rules_create(uint32_t room);

/* NULL allows nothing. */
bool rules_allow(const struct rules *rules, struct address peer, uint16_t port);

/* Whether any tenant's do. */
bool rules_of_anyone_allow(struct address peer, uint16_t port);
