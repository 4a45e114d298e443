#include <interfaces/memcached_items.h>

#include "bench/aggregates.h"
#include "bench/component.h"
#include "components/aggregating-tenant/lookup.h"

static struct janus_region region;

static void store(const struct item *item)
{
    /* The flags and the expiry stay 0. */
    stpcpy(stpcpy((char *)region.base + MEMCACHED_ITEMS_HEADER, item->key), item->value);
    must(memcached_items_set(region.id, 0, KEY_BYTES, VALUE_BYTES));
}

int main(void)
{
    must(lookup_start());
    must(memcached_items_share(MEMCACHED_ITEMS_HEADER + sizeof(struct item), &region));
    make_items(store);
    for (int lookups = 1; lookups <= MAX_LOOKUPS; lookups++)
        time_aggregates(lookups);
    return 0;
}
