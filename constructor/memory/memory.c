#include "constructor/memory/memory.h"

#include <errno.h>
#include <interfaces/system.h>
#include <string.h>

#include "constructor/memory/free_memory.h"
#include "constructor/state/try.h"

enum {
    DIRECTORY_BYTES = PAGES_PER_NODE * PAGES_PER_NODE * PAGE_BYTES,
    /* Where the constructor maps a frame that it writes to. */
    WINDOW = HEAP_AREA,
};

/* What the window shows. Only the core that mapped it has forgotten what it showed before. */
static struct {
    const struct component *owner;
    uint64_t frame;
    uint32_t core;
} window;

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

uint64_t pool_free_pages(const struct component *payer)
{
    return kernel_call(SYS_MEMORY_FREE, pool_slot(payer));
}

/* The most that one mapping's page-table nodes can take. */
static uint64_t node_pages(uint64_t pages)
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
    long first = kernel_call(SYS_MEMORY_FRAMES, pool_slot(payer), 0);

    if (pages > pool_free_pages(payer))
        return KERNEL_OUT_OF_MEMORY;
    for (uint64_t done = 0; done < pages; done += MAX_FRAMES_PER_CALL) {
        lock_pause();
        kernel_call(SYS_MEMORY_FRAMES, pool_slot(payer),
                    smaller(pages - done, MAX_FRAMES_PER_CALL));
    }
    return first;
}

long memory_reserve_strides(const struct component *target, uint64_t offset, uint64_t bytes)
{
    for (uint64_t end = offset + bytes; offset < end;
         offset = (offset | (DIRECTORY_BYTES - 1)) + 1) {
        /* A level at a time: free_memory_for_node promises only one page. */
        for (uint32_t level = 3; level >= 2; level--)
            TRY(kernel_call(SYS_PAGE_TABLE_EXTEND, free_memory_for_node(), target->page_table,
                            target->base + offset, level));
    }
    return 0;
}

void memory_clear_stride(const struct component *target, uint64_t offset, uint64_t bytes)
{
    kernel_call(SYS_PAGE_TABLE_UNLINK, target->page_table, target->base + offset, 2,
                bytes / PAGE_BYTES / PAGES_PER_NODE);
}

void memory_clear_private(const struct component *component)
{
    window.owner = NULL; /* its next pool may lie elsewhere */
    kernel_call(SYS_PAGE_TABLE_UNLINK, component->page_table, component->base, 3,
                STACK_AREA / DIRECTORY_BYTES);
}

long memory_map(const struct component *target, uint64_t offset, struct frames frames,
                unsigned flags, const struct component *payer)
{
    while (frames.count) {
        uint64_t pages =
            smaller(frames.count, PAGES_PER_STEP - offset / PAGE_BYTES % PAGES_PER_STEP);

        lock_pause();
        TRY(kernel_call(SYS_PAGE_TABLE_EXTEND, pool_slot(payer), target->page_table,
                        target->base + offset, 1));
        lock_pause();
        TRY(kernel_call(SYS_PAGE_TABLE_MAP, target->page_table, target->base + offset,
                        frames.memory, frames.first, pages, flags));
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

    TRY(first);
    TRY(memory_map(target, offset, (struct frames){pool_slot(payer), first, pages}, MAP_WRITABLE,
                   payer));
    return first;
}

/* By words where it can, since each round of a string instruction counts as an instruction. */
static void copy(void *to, const void *from, uint64_t bytes)
{
    uint64_t words = bytes / sizeof(uint64_t);

    __asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
    memcpy(to, from, bytes % sizeof(uint64_t));
}

static long show_in_window(const struct component *owner, uint64_t frame)
{
    const struct component *self = &components[CONSTRUCTOR_ID];

    if (window.owner == owner && window.frame == frame && window.core == janus_active_core())
        return 0;
    if (!window.owner)
        TRY(kernel_call(SYS_PAGE_TABLE_EXTEND, pool_slot(self), self->page_table,
                        self->base + WINDOW, 1));
    TRY(kernel_call(SYS_PAGE_TABLE_MAP, self->page_table, self->base + WINDOW, pool_slot(owner),
                    frame, 1, MAP_WRITABLE | MAP_REPLACE));
    window.owner = owner;
    window.frame = frame;
    window.core = janus_active_core();
    return 0;
}

long pool_write(const struct component *component, uint64_t frame, uint64_t offset,
                const void *from, uint64_t bytes)
{
    for (uint64_t done = 0; done < bytes;) {
        uint64_t in_page = (offset + done) % PAGE_BYTES;
        uint64_t piece = smaller(bytes - done, PAGE_BYTES - in_page);

        lock_pause();
        TRY(show_in_window(component, frame + (offset + done) / PAGE_BYTES));
        copy((char *)(janus_self.base + WINDOW + in_page), (const char *)from + done, piece);
        done += piece;
    }
    return 0;
}

static long map_heap(const struct component *caller, uint64_t offset, uint64_t pages)
{
    if (offset % PAGE_BYTES || offset < HEAP_AREA || offset > HEAP_AREA_END)
        return -EINVAL;
    if (pages > (HEAP_AREA_END - offset) / PAGE_BYTES || !pool_can_map(caller, pages, 1))
        return -ENOMEM;
    return memory_map_zeros(caller, offset, pages, caller) < 0 ? -EEXIST : 0;
}

long serve_system_map(uint64_t address, uint64_t pages)
{
    const struct component *caller = lock_pool_of_caller();

    return caller ? unlock_pool_with(map_heap(caller, address - caller->base, pages)) : -ESRCH;
}

long serve_system_memory(uint64_t *total, uint64_t *left)
{
    const struct component *caller = lock_for_caller();

    if (!caller)
        return -ESRCH;
    *total = (uint64_t)caller->template->memory_pages * PAGE_BYTES;
    *left = pool_free_pages(caller) * PAGE_BYTES;
    return unlock_with(0);
}
