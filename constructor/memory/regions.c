#include "constructor/memory/regions.h"

#include <errno.h>
#include <interfaces/system.h>

#include "constructor/memory/memory.h"
#include "constructor/state/image.h"
#include "constructor/state/try.h"

enum {
    /* Fewer than for a new mapping, since the TLB must forget each. */
    REPLACED_PER_STEP = 16,
};

struct region {
    const struct component *client;
    const struct component *server;
    uint64_t pages;
    uint64_t bytes; /* as its client asked */
    uint64_t first_frame;
    struct region *source;  /* whose pages its client sees here */
    struct region *window;  /* where another client sees its pages */
    uint64_t covered_pages; /* so many, from its start, are the source's by now */
};

static struct region *JANUS_BY_REGION(regions);

static uint64_t region_offset(uint32_t id)
{
    return REGION_AREA + (uint64_t)id * REGION_STRIDE;
}

static struct frames frames_of(const struct region *region, uint64_t first, uint64_t count)
{
    return (struct frames){pool_slot(region->client), region->first_frame + first, count};
}

/* Within the window's first leaf node, which is there already, so it cannot fail. */
static void show(const struct region *window, uint64_t page, struct frames frames)
{
    kernel_call(SYS_PAGE_TABLE_MAP, window->client->page_table,
                window->client->base + region_offset(window - regions) + page * PAGE_BYTES,
                frames.memory, frames.first, frames.count, MAP_WRITABLE | MAP_REPLACE);
}

/* Unlinking nothing still empties every core's TLB. */
static void forget_old_pages(const struct region *window)
{
    memory_clear_stride(window->client, region_offset(window - regions), 0);
}

/* The window says how far these two have come, so any thread can take the next step. */

static void cover_step(struct region *window)
{
    uint64_t first = window->covered_pages;
    uint64_t left = window->source->pages - first;
    uint64_t pages = left < REPLACED_PER_STEP ? left : REPLACED_PER_STEP;

    show(window, first, frames_of(window->source, first, pages));
    window->covered_pages += pages;
    if (pages == left)
        forget_old_pages(window);
    lock_pause();
}

static void uncover_step(struct region *window)
{
    uint64_t page = --window->covered_pages;

    show(window, page, frames_of(window, page < window->pages ? page : window->pages - 1, 1));
    if (page == 0) {
        forget_old_pages(window);
        window->source->window = NULL;
        window->source = NULL;
    }
    lock_pause();
}

/* The constructor and the scheduler take no regions. */
static bool can_share(const struct component *server)
{
    return server && component_id(server) > SCHEDULER_ID;
}

long regions_reserve(const struct component *client)
{
    uint64_t offset = region_offset(client->first_region);
    uint64_t bytes = (uint64_t)client->template->region_limit * REGION_STRIDE;

    FOR_EACH_SERVER (server, client) {
        if (can_share(&components[server->id])) {
            TRY(memory_reserve_strides(client, offset, bytes));
            TRY(memory_reserve_strides(&components[server->id], offset, bytes));
        }
    }
    return 0;
}

void regions_release(const struct component *client)
{
    for (uint32_t i = 0; i < client->instance.region_count; i++) {
        uint32_t id = client->first_region + i;

        lock_pause();
        while (regions[id].source || regions[id].window)
            uncover_step(regions[id].source ? &regions[id] : regions[id].window);
        memory_clear_stride(client, region_offset(id), REGION_STRIDE);
        memory_clear_stride(regions[id].server, region_offset(id), REGION_STRIDE);
        regions[id] = (struct region){0};
    }
}

static long make_region(struct component *client, uint32_t slot, uint64_t bytes)
{
    const struct component *server = image_server_in(client, slot);
    uint64_t pages = pages_for(bytes);

    if (!can_share(server) || bytes == 0 || bytes > REGION_STRIDE)
        return -EINVAL;
    if (client->instance.region_count == client->template->region_limit)
        return -EMFILE;
    if (!pool_can_map(client, pages, 2))
        return -ENOMEM;

    uint32_t id = client->first_region + client->instance.region_count++;
    struct frames frames = {pool_slot(client), pool_take_frames(client, pages), pages};
    memory_map(client, region_offset(id), frames, MAP_WRITABLE, client);
    memory_map(server, region_offset(id), frames, MAP_WRITABLE, client);
    /* Last: a server that learned of it sooner could fault on it. */
    regions[id] = (struct region){client, server, pages, bytes, .first_frame = frames.first};
    return id;
}

long serve_system_region_create(uint32_t slot, uint64_t bytes, uint32_t *region)
{
    struct component *client = lock_pool_of_caller();
    long id = client ? unlock_pool_with(make_region(client, slot, bytes)) : -ESRCH;

    TRY(id);
    *region = id;
    return 0;
}

long serve_system_region_describe(uint32_t id, uint64_t *owner, uint64_t *bytes)
{
    const struct component *server = id < janus_self.ids.regions ? lock_for_caller() : NULL;

    if (!server)
        return -ENOENT;
    if (regions[id].server != server)
        return unlock_with(-ENOENT);
    *owner = regions[id].client->instance.identity;
    *bytes = regions[id].bytes;
    return unlock_with(0);
}

/* NULL unless that is its server. */
static struct region *served_region(const struct component *server, uint32_t id)
{
    return id < janus_self.ids.regions && regions[id].server == server ? &regions[id] : NULL;
}

/* The server can read and write both already, so this gives nobody what it could not. */
static long cover(struct region *window, struct region *source)
{
    if (!window || !source)
        return -ENOENT;
    if (window == source || source->pages > PAGES_PER_NODE)
        return -EINVAL;
    if (window->source || window->window || source->source || source->window)
        return -EBUSY;
    window->source = source;
    source->window = window;
    while (window->source == source && window->covered_pages < source->pages)
        cover_step(window);
    return 0;
}

long serve_system_region_cover(uint32_t window, uint32_t source)
{
    const struct component *server = lock_for_caller();

    return server ? unlock_with(cover(served_region(server, window), served_region(server, source)))
                  : -ESRCH;
}

long serve_system_region_uncover(uint32_t id)
{
    const struct component *server = lock_for_caller();

    if (!server)
        return -ESRCH;
    if (!served_region(server, id))
        return unlock_with(-ENOENT);
    /* In a pause, the id can pass to a region of another server's. */
    while (served_region(server, id) && regions[id].source)
        uncover_step(&regions[id]);
    return unlock_with(0);
}
