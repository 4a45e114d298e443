/* Memory that a client shares with one server: mapped once for each, under each one's key. */
#include <errno.h>
#include <interfaces/system.h>

#include "constructor/image.h"
#include "constructor/memory.h"

enum {
    REGIONS_PER_COMPONENT = 64,
};

struct region {
    const struct component *client;
    const struct component *server;
    uint64_t pages;
};

/* Region 0 stays unused, so that a zeroed id names nothing. */
static struct region regions[MAX_REGIONS];
static uint32_t next_id = 1;

static long make_region(struct component *client, const struct component *server, uint64_t pages)
{
    if (next_id == MAX_REGIONS || client->region_count == REGIONS_PER_COMPONENT)
        return -EMFILE;
    if (!pool_can_map(client, pages, 2))
        return -ENOMEM;

    uint32_t id = next_id++;
    uint64_t offset = REGION_AREA + (uint64_t)id * REGION_STRIDE;
    client->region_count++;
    long first = memory_map_zeros(client, offset, pages, client);
    if (first < 0 || memory_map(server, offset, (struct frames){client->pool, first, pages},
                                MAP_WRITABLE, client) < 0)
        return -ENOMEM;
    regions[id] = (struct region){client, server, pages};
    return id;
}

long serve_system_region_create(uint32_t slot, uint64_t pages, uint32_t *region)
{
    struct component *client = calling_component();
    uint32_t link = slot - SLOT_FIRST_IMPORT;

    if (link >= client->plan->link_count || pages == 0 || pages > REGION_STRIDE / PAGE_BYTES)
        return -EINVAL;
    janus_lock(&resource_lock);
    long id = make_region(client, &components[image_links(client)[link].server], pages);
    janus_unlock(&resource_lock);
    if (id < 0)
        return id;
    *region = id;
    return 0;
}

long serve_system_region_describe(uint32_t id, uint64_t *owner, uint64_t *pages)
{
    if (id >= MAX_REGIONS)
        return -ENOENT;
    janus_lock(&resource_lock);
    struct region region = regions[id];
    janus_unlock(&resource_lock);
    if (region.server != calling_component())
        return -ENOENT;
    *owner = region.client->identity;
    *pages = region.pages;
    return 0;
}
