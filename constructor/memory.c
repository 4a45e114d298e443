#include "constructor/memory.h"

#include <errno.h>
#include <interfaces/system.h>
#include <string.h>

#include "constructor/image.h"

enum {
    PAGES_PER_NODE = 512,
    /* Where the constructor maps a frame that it writes to. */
    WINDOW = HEAP_AREA,
};

_Static_assert(BOOT_SLOT_FREE + 5 * MAX_COMPONENTS + MAX_THREADS < BOOT_SLOT_COUNT,
               "every component, space and thread has its slots");

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

uint32_t slot_allocate(void)
{
    static uint32_t next = BOOT_SLOT_FREE;

    return next++;
}

uint32_t system_memory(uint64_t pages)
{
    for (uint32_t slot = BOOT_SLOT_MEMORY; slot < BOOT_SLOT_MEMORY + boot->memory_count; slot++) {
        if ((uint64_t)kernel_call(SYS_MEMORY_FREE, slot) >= pages)
            return slot;
    }
    return 0;
}

uint64_t pool_free_pages(const struct component *payer)
{
    return kernel_call(SYS_MEMORY_FREE, payer->pool);
}

uint64_t node_pages(uint64_t pages)
{
    /* At each of two levels, a mapping may start in one node and end in another. */
    return pages / PAGES_PER_NODE + pages / PAGES_PER_NODE / PAGES_PER_NODE + 4;
}

bool pool_can_map(const struct component *payer, uint64_t pages, uint64_t mappings)
{
    uint64_t free = pool_free_pages(payer);

    return pages <= free && mappings * node_pages(pages) <= free - pages;
}

long pool_take_frames(const struct component *payer, uint64_t pages)
{
    long first = kernel_call(SYS_MEMORY_FRAMES, payer->pool, 0);

    if (pages > pool_free_pages(payer))
        return KERNEL_OUT_OF_MEMORY;
    for (uint64_t done = 0; done < pages; done += MAX_FRAMES_PER_CALL)
        kernel_call(SYS_MEMORY_FRAMES, payer->pool, smaller(pages - done, MAX_FRAMES_PER_CALL));
    return first;
}

/*
 * A leaf node holds one payer's pages only. In a server, the nodes above it hold the stacks and
 * regions of many clients, so they come from nobody's pool: no one's greed can leave them missing.
 */
static long add_nodes(const struct component *target, uint64_t offset,
                      const struct component *payer)
{
    bool is_shared = offset >= STACK_AREA && target->plan->flags & PLAN_SERVES;
    long status = kernel_call(SYS_PAGE_TABLE_EXTEND, is_shared ? system_memory(1) : payer->pool,
                              target->page_table, target->base + offset, 2);

    return status < 0 ? status
                      : kernel_call(SYS_PAGE_TABLE_EXTEND, payer->pool, target->page_table,
                                    target->base + offset, 1);
}

long memory_map(const struct component *target, uint64_t offset, struct frames frames,
                unsigned flags, const struct component *payer)
{
    while (frames.count) {
        uint64_t pages =
            smaller(frames.count, PAGES_PER_NODE - offset / PAGE_BYTES % PAGES_PER_NODE);
        long status = add_nodes(target, offset, payer);

        if (status >= 0)
            status = kernel_call(SYS_PAGE_TABLE_MAP, target->page_table, target->base + offset,
                                 frames.memory, frames.first, pages, flags);
        if (status < 0)
            return status;
        offset += pages * PAGE_BYTES;
        frames.first += pages;
        frames.count -= pages;
    }
    return 0;
}

long memory_map_zeros(const struct component *target, uint64_t offset, uint64_t pages,
                      const struct component *payer)
{
    long first = pool_take_frames(payer, pages);

    if (first < 0)
        return first;
    long status =
        memory_map(target, offset, (struct frames){payer->pool, first, pages}, MAP_WRITABLE, payer);
    return status < 0 ? status : first;
}

long pool_write(const struct component *component, uint64_t frame, uint64_t offset,
                const void *from, uint64_t bytes)
{
    const struct component *self = &components[CONSTRUCTOR_ID];

    for (uint64_t done = 0; done < bytes;) {
        uint64_t in_page = (offset + done) % PAGE_BYTES;
        uint64_t piece = smaller(bytes - done, PAGE_BYTES - in_page);
        struct frames page = {component->pool, frame + (offset + done) / PAGE_BYTES, 1};
        long status = memory_map(self, WINDOW, page, MAP_WRITABLE | MAP_REPLACE, self);

        if (status < 0)
            return status;
        memcpy((char *)(self->base + WINDOW + in_page), (const char *)from + done, piece);
        done += piece;
    }
    return 0;
}

long serve_system_map(uint64_t address, uint64_t pages)
{
    struct component *caller = calling_component();
    uint64_t offset = address - caller->base;
    long status = KERNEL_OUT_OF_MEMORY;

    if (offset % PAGE_BYTES || offset < HEAP_AREA || offset > HEAP_AREA_END)
        return -EINVAL;
    if (pages > (HEAP_AREA_END - offset) / PAGE_BYTES)
        return -ENOMEM;
    janus_lock(&resource_lock);
    if (pool_can_map(caller, pages, 1))
        status = memory_map_zeros(caller, offset, pages, caller);
    janus_unlock(&resource_lock);
    if (status == KERNEL_IN_USE)
        return -EEXIST;
    return status < 0 ? -ENOMEM : 0;
}
