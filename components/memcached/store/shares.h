/*
 * Who gets a page, and who gives one up. Each keyspace may hold its share of the pages whatever the
 * others do, and may borrow those that the others leave free.
 */
#pragma once

#include "../state/keyspaces.h"

struct shares {
    size_t bytes;       /* of blocks, that a keyspace keeps */
    size_t other_bytes; /* of the component's memory, that items leave to connections */

    /* Borrowers' connections hold so many pages that are due back that some must let go. */
    atomic_bool is_overdrawn;
};

extern struct shares shares;

/* Call it last: it divides what is left of the component's memory, but for the reserved bytes. */
void shares_start(size_t reserved_bytes);

/* As block_take, but it finds a page if need be. Needs pages_lock and a worker's lock. */
void *shares_take(struct keyspace *keyspace, size_t bytes);

/* Takes back overdrawn pages. Returns a borrower that has none to give, or NULL. Needs a worker. */
struct keyspace *shares_reclaim(void);
