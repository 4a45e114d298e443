#include "constructor/regions.h"

#include <errno.h>
#include <interfaces/system.h>

#include "constructor/image.h"
#include "constructor/memory.h"
#include "constructor/try.h"

struct region {
    const struct component *client;
    const struct component *server;
    uint64_t pages;
};

static struct region regions[MAX_REGIONS];

static uint64_t region_offset(uint32_t id)
{
    return REGION_AREA + (uint64_t)id * REGION_STRIDE;
}

/* The constructor and the scheduler take no regions. */
static bool can_share(const struct component *client, uint32_t link)
{
    return link < client->plan->link_count && image_links(client)[link].server > SCHEDULER_ID;
}

long regions_reserve(const struct component *client)
{
    uint64_t offset = region_offset(client->first_region);
    uint64_t bytes = (uint64_t)client->plan->region_limit * REGION_STRIDE;

    for (uint32_t link = 0; link < client->plan->link_count; link++) {
        if (can_share(client, link) && image_is_first_link_to_server(client, link)) {
            TRY(memory_reserve_strides(client, offset, bytes));
            TRY(memory_reserve_strides(image_server(client, link), offset, bytes));
        }
    }
    return 0;
}

void regions_release(const struct component *client)
{
    for (uint32_t i = 0; i < client->instance.region_count; i++) {
        uint32_t id = client->first_region + i;

        memory_clear_stride(client, region_offset(id), REGION_STRIDE);
        memory_clear_stride(regions[id].server, region_offset(id), REGION_STRIDE);
        regions[id] = (struct region){0};
    }
}

static long make_region(struct component *client, uint32_t link, uint64_t pages)
{
    if (!can_share(client, link) || pages == 0 || pages > REGION_STRIDE / PAGE_BYTES)
        return -EINVAL;
    if (client->instance.region_count == client->plan->region_limit)
        return -EMFILE;
    if (!pool_can_map(client, pages, 2))
        return -ENOMEM;

    uint32_t id = client->first_region + client->instance.region_count++;
    struct frames frames = {pool_slot(client), pool_take_frames(client, pages), pages};
    regions[id] = (struct region){client, image_server(client, link), pages};
    memory_map(client, region_offset(id), frames, MAP_WRITABLE, client);
    memory_map(regions[id].server, region_offset(id), frames, MAP_WRITABLE, client);
    return id;
}

long serve_system_region_create(uint32_t slot, uint64_t pages, uint32_t *region)
{
    struct component *client = lock_for_caller();
    long id = client ? unlock_with(make_region(client, slot - SLOT_FIRST_IMPORT, pages)) : -ESRCH;

    TRY(id);
    *region = id;
    return 0;
}

long serve_system_region_describe(uint32_t id, uint64_t *owner, uint64_t *pages)
{
    const struct component *server = id < MAX_REGIONS ? lock_for_caller() : NULL;

    if (!server)
        return -ENOENT;
    if (regions[id].server != server)
        return unlock_with(-ENOENT);
    *owner = regions[id].client->instance.identity;
    *pages = regions[id].pages;
    return unlock_with(0);
}
