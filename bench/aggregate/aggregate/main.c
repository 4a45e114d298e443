#include <interfaces/memcached.h>
#include <interfaces/memcached_items.h>

#include "bench/aggregate/aggregates.h"
#include "bench/component.h"
#include "components/aggregating-tenant/lookup.h"

enum {
    TEXT_BYTES = 4096,
};

static struct janus_region region, text_region;
static uint64_t connection;

static void store(const struct item *item)
{
    /* The flags and the expiry stay 0. */
    stpcpy(stpcpy((char *)region.base + MEMCACHED_ITEMS_HEADER, item->key), item->value);
    must(memcached_items_set(region.id, 0, ITEM_KEY_BYTES, VALUE_BYTES));
}

static size_t ask_in_text(const char *request, size_t length, const char **answer)
{
    uint32_t consumed = 0;
    uint32_t produced = 0;

    *answer = (char *)memcpy(text_region.base, request, length) + length;
    must(memcached_exchange(connection, 0, length, TEXT_BYTES - length, &consumed, &produced));
    return produced;
}

int main(void)
{
    must(lookup_start());
    must(memcached_items_share(MEMCACHED_ITEMS_HEADER + sizeof(struct item), &region));
    make_items(store);
    for (int lookups = 1; lookups <= MAX_LOOKUPS; lookups++)
        time_aggregates(lookups, aggregate);
    must(memcached_share(TEXT_BYTES, &text_region));
    must(memcached_open(MEMCACHED_STREAM, text_region.id, &connection));
    time_multiget(ask_in_text);
    return 0;
}
