/* Gives each of memcached's items a keyspace: that of the page which holds it. */
#pragma once

#include "../state/keyspaces.h"

static inline struct keyspace *keyspace_of_item(const item *it)
{
    return keyspace_holding(page_of(it)->holding);
}

/* Expired or flushed. */
bool item_is_stale(item *it);

/* Puts a new item in the hash table. */
int item_insert(item *it, uint32_t hash_value);

void item_count_evicted(item *it);
void item_count_reclaimed(item *it);

/* Visits a copy of the header and key of each item that a get would find, until it says false. */
void items_visit(struct keyspace *keyspace, bool (*visit)(item *it, void *context), void *context);
