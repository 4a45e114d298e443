#include "lookup.h"

#include <errno.h>
#include <interfaces/memcached_items.h>
#include <string.h>

#include "aggregate.h"

enum {
    MAX_VALUE = AGGREGATE_MAX_REPLY - MEMCACHED_ITEMS_MAX_KEY,
};

static struct janus_region lookup_region;

long lookup_start(void)
{
    return memcached_items_share(AGGREGATE_MAX_REPLY, &lookup_region);
}

long aggregate_lookup(const char *key, size_t key_length, const char **value)
{
    uint32_t length = 0;
    uint32_t flags;

    *value = (char *)memcpy(lookup_region.base, key, key_length) + key_length;
    long status =
        memcached_items_get(lookup_region.id, 0, (uint32_t)key_length, MAX_VALUE, &length, &flags);
    if (status != 0)
        return status < 0 ? status : -E2BIG;
    return length;
}
