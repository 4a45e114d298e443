/* memcached's hash table, which holds the items of all keyspaces. */
#include <string.h>

#include "replaced.h"
#include "store/pages.h"
#include "upstream.h"

/* Keyspaces differ in their salts, so equal keys have equal hashes only within one keyspace. */
static inline bool differs(const char *key, const char *item_key, size_t length, uint32_t wanted)
{
    const char *owner = item_key - sizeof(item) - (settings.use_cas ? sizeof(uint64_t) : 0);

    return block_of(owner)->hash != wanted || memcmp(key, item_key, length) != 0;
}

/* memcached compares keys in two places, and calls the wanted hash `hv` in both. */
#define memcmp(key, item_key, length) differs(key, item_key, length, hv)

#include <assoc.c> // NOLINT(bugprone-suspicious-include)
