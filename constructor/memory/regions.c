#include "constructor/memory/regions.h"

#include <errno.h>
#include <interfaces/system.h>

#include "constructor/memory/mappings.h"
#include "constructor/memory/pool.h"
#include "constructor/state/reach.h"
#include "constructor/state/try.h"

enum {
    /* The kernel shares at least that many in one call, if their node is there. */
    REPLACED_PER_STEP = MAX_PAGES_PER_CALL / 2,
    STRIDE_PAGES = REGION_STRIDE / PAGE_BYTES,
};

struct region {
    const struct component *client;
    const struct component *server; /* the last one, once it is closed */
    uint64_t pages;
    uint64_t bytes;         /* as its client asked */
    struct region *source;  /* whose pages its client sees here */
    struct region *window;  /* where another client sees its pages */
    uint64_t covered_pages; /* so many, from its start, are the source's by now */
    uint64_t noted_by;      /* the identity of the server that remembers whose it is */
    uint64_t note;          /* where, as an offset */
    uint32_t next_free;
    bool is_open;
    bool had_other_servers;
    bool is_withdrawn; /* its server has been deleted, and only its client has it still */
};

static struct region *JANUS_BY_REGION(regions);

static uint64_t region_offset(const struct region *region)
{
    return REGION_AREA + (uint64_t)(region - regions) * REGION_STRIDE;
}

static struct pages stride_in(const struct component *component, const struct region *region)
{
    return (struct pages){component, region_offset(region), STRIDE_PAGES};
}

static uint64_t step_of(uint64_t pages)
{
    return pages < REPLACED_PER_STEP ? pages : REPLACED_PER_STEP;
}

/*
 * The server's mappings keep both regions' pages. It stays within the window's first leaf node,
 * which is there already, so it cannot fail; and it does not pause.
 */
static void show(const struct region *window, uint64_t first, uint64_t count,
                 const struct region *shown, uint64_t from, unsigned flags)
{
    const struct pages pages = {window->client, region_offset(window) + first * PAGE_BYTES, count};

    memory_share_step(pages, shown->server, region_offset(shown) + from * PAGE_BYTES,
                      flags | MAP_WRITABLE | MAP_REPLACE, window->client);
}

/* The window says how far these two have come, so any thread can take the next step. */

static void cover_step(struct region *window)
{
    uint64_t first = window->covered_pages;
    uint64_t count = step_of(window->source->pages - first);

    show(window, first, count, window->source, first, 0);
    window->covered_pages += count;
    lock_pause();
}

static void uncover_step(struct region *window)
{
    bool is_past_end = window->covered_pages > window->pages;
    uint64_t count = step_of(window->covered_pages - (is_past_end ? window->pages : 0));
    uint64_t first = window->covered_pages -= count;

    show(window, first, count, window, is_past_end ? window->pages - 1 : first,
         is_past_end ? MAP_REPEAT : 0);
    if (first == 0) {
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
    uint64_t offset = region_offset(&regions[client->first_region]);
    uint64_t bytes = (uint64_t)client->template->region_limit * REGION_STRIDE;

    FOR_EACH_SERVER (server, client) {
        if (can_share(&components[server->id])) {
            TRY(memory_reserve_strides(client, offset, bytes));
            TRY(memory_reserve_strides(&components[server->id], offset, bytes));
        }
    }
    return 0;
}

/* In a pause, the id can pass to a region of another server's. */
static void undo_cover(struct region *region)
{
    const struct component *server = region->server;

    while (region->server == server && (region->source || region->window))
        uncover_step(region->source ? region : region->window);
}

/* Afterwards its server can neither learn of it nor cover with it, and its client has lost it. */
static void close_region(struct region *region)
{
    region->is_open = false;
    undo_cover(region);
    memory_unmap(stride_in(region->client, region));
}

void regions_release(const struct component *client)
{
    for (uint32_t i = 0; i < client->instance.region_count; i++) {
        struct region *region = &regions[client->first_region + i];

        close_region(region);
        memory_unmap(stride_in(region->server, region));
        if (region->had_other_servers) {
            FOR_EACH_SERVER (server, client)
                memory_unmap(stride_in(&components[server->id], region));
        }
        *region = (struct region){0};
    }
}

static void withdraw(struct region *region, const struct component *vacant)
{
    if (region->server == vacant) {
        region->is_withdrawn = true;
        undo_cover(region);
    }
    memory_unmap(stride_in(vacant, region));
}

/* It waits for no client, who would inherit its urgency for a whole job. See lend_to_server. */
void regions_withdraw(struct component *vacant)
{
    vacant->is_losing_regions = true;
    FOR_EACH_VISITOR (client, vacant) {
        lock_pause();
        if (!client->instance.region_count || !image_find_server(client, component_id(vacant)))
            continue;
        for (uint32_t i = 0; i < client->instance.region_count; i++)
            withdraw(&regions[client->first_region + i], vacant);
    }
    vacant->is_losing_regions = false;
}

/*
 * Maps a range of the region in its server, from the source's first page of it on. It stops once
 * the region is withdrawn, or the server's successor would find the rest. Memory has been checked.
 */
static void lend_to_server(const struct region *region, uint64_t first, uint64_t end,
                           const struct component *source, unsigned flags)
{
    const uint64_t start = region_offset(region);

    for (lock_pause(); first < end && !region->is_withdrawn; lock_pause()) {
        const struct pages rest = {region->server, start + first * PAGE_BYTES, end - first};
        const long done = memory_share_step(rest, source, flags & MAP_REPEAT ? start : rest.offset,
                                            flags | MAP_WRITABLE | MAP_REPLACE, region->client);

        if (done < 0)
            return;
        first += done;
    }
}

static struct region *take_id(struct component *client)
{
    struct instance *instance = &client->instance;
    struct region *region = &regions[instance->free_region];

    if (!instance->free_region)
        return &regions[client->first_region + instance->region_count++];
    instance->free_region = region->next_free;
    return region;
}

static long make_region(struct component *client, uint32_t slot, uint64_t bytes)
{
    const struct component *server = image_server_in(client, slot);
    const uint64_t pages = pages_for(bytes);
    const uint64_t nodes = (pages + PAGES_PER_NODE - 1) / PAGES_PER_NODE;

    if (!can_share(server) || bytes == 0 || bytes > REGION_STRIDE)
        return -EINVAL;
    if (!client->instance.free_region &&
        client->instance.region_count == client->template->region_limit)
        return -EMFILE;
    if (pages + 2 * nodes > pool_free_pages(client))
        return -ENOMEM;

    struct region *region = take_id(client);
    const uint64_t offset = region_offset(region);

    region->had_other_servers |= region->server && region->server != server;
    region->is_withdrawn = server->is_losing_regions;
    region->client = client;
    region->server = server;
    region->pages = pages;
    region->bytes = bytes;
    memory_map_zeros((struct pages){client, offset, pages}, client);
    lend_to_server(region, 0, pages, client, 0);
    /* Last: a server that learned of it sooner could fault on it. */
    region->is_open = true;
    return region - regions;
}

long serve_system_region_create(uint32_t slot, uint64_t bytes, uint32_t *region)
{
    struct component *client = lock_pool_of_caller();
    long id = client ? unlock_pool_with(make_region(client, slot, bytes)) : -ESRCH;

    TRY(id);
    *region = id;
    return 0;
}

/* Without a pause, in which the server could restart. */
static void clear_note(const struct region *region)
{
    static const uint64_t nobody;
    const struct component *server = region->server;

    if (region->noted_by == server->instance.identity)
        kernel_call(SYS_PAGE_TABLE_COPY, server->page_table, server->base + region->note,
                    BOOT_SLOT_PAGE_TABLE, (uint64_t)&nobody, sizeof nobody);
}

/* How far the server has ever had pages under this id of this client's. */
static uint64_t pages_in_server(const struct region *region)
{
    uint64_t mapped = region->pages;

    for (uint64_t more = STRIDE_PAGES / 2; more; more /= 2) {
        if (mapped + more <= STRIDE_PAGES &&
            memory_physical_address(region->server,
                                    region_offset(region) + (mapped + more - 1) * PAGE_BYTES) >= 0)
            mapped += more;
        lock_pause();
    }
    return mapped;
}

/*
 * A server may be using the region, and may keep pointers into it until the client has gone. So
 * until then, its addresses there all lead to the region's first page.
 */
static long free_region(struct component *client, uint32_t id)
{
    if (id >= janus_self.ids.regions || regions[id].client != client || !regions[id].is_open)
        return -ENOENT;
    struct region *region = &regions[id];

    close_region(region);
    clear_note(region);
    lend_to_server(region, 1, pages_in_server(region), region->server, MAP_REPEAT);
    region->next_free = client->instance.free_region;
    client->instance.free_region = id;
    return 0;
}

long serve_system_region_free(uint32_t id)
{
    struct component *client = lock_pool_of_caller();

    return client ? unlock_pool_with(free_region(client, id)) : -ESRCH;
}

/* NULL unless that is its server. */
static struct region *served_region(const struct component *server, uint32_t id)
{
    return id < janus_self.ids.regions && regions[id].is_open && regions[id].server == server &&
                   !regions[id].is_withdrawn
               ? &regions[id]
               : NULL;
}

long serve_system_region_describe(uint32_t id, uint64_t note, uint64_t *owner, uint64_t *bytes)
{
    const struct component *server = lock_for_caller();

    if (!server)
        return -ESRCH;
    struct region *region = served_region(server, id);
    if (!region)
        return unlock_with(-ENOENT);
    if (note - server->base < HEAP_AREA) {
        region->noted_by = server->instance.identity;
        region->note = note - server->base;
    }
    *owner = region->client->instance.identity;
    *bytes = region->bytes;
    return unlock_with(0);
}

/* The server can read and write both already, so this gives nobody what it could not. */
static long cover(struct region *window, struct region *source, uint64_t bytes)
{
    /* Its client may have freed it, and made a smaller one under the same id. */
    if (!window || !source || source->bytes < bytes)
        return -ENOENT;
    if (window == source || source->pages > PAGES_PER_NODE)
        return -EINVAL;
    if (window->source || window->window || source->source || source->window)
        return -EBUSY;
    window->source = source;
    source->window = window;
    /* If either is freed in a pause, the window may end up shorter than the source was. */
    while (window->source == source && window->is_open && source->is_open) {
        if (window->covered_pages == source->pages)
            return 0;
        cover_step(window);
    }
    return -ENOENT;
}

long serve_system_region_cover(uint32_t window, uint32_t source, uint64_t bytes)
{
    const struct component *server = lock_for_caller();

    if (!server)
        return -ESRCH;
    return unlock_with(cover(served_region(server, window), served_region(server, source), bytes));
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
