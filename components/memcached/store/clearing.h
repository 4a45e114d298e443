/*
 * Empties a page, by dropping some of its items and moving the rest to their keyspace's open page.
 * These need pages_lock and a worker's lock. They drop pages_lock at times.
 */
#pragma once

#include "../state/pages.h"

/* Which items go, beside the expired and the flushed. */
enum eviction {
    EVICT_NONE,
    EVICT_UNREAD,
    EVICT_ALL,
};

bool page_has_stale_items(const struct page *page);

/*
 * False if someone holds one of its items, as a reply or a value that is still arriving does. The
 * page then waits for its turn again.
 */
bool page_clear(struct page *page, enum eviction eviction);
