/* What the directed tests of flat spaces have in common. Roots go by their numbers. */
#pragma once

#include "directed.h"
#include "flat_world.h"

enum {
    READ_WRITE = FLAT_READ | FLAT_WRITE,
    ELSEWHERE = 0x7000000000,
};

/* The arguments for so many pages from that address on. */
#define SPAN(address, pages) (address), (address) + (pages) * (uint64_t)PAGE_BYTES
#define MAPPED(pages) ((long)FLAT_WERE_MAPPED + (pages))

static inline struct flat *the_flat(void)
{
    return flat_of(components[FLAT_ID]->page_table);
}

static inline uint64_t root(uint64_t number)
{
    return flat_root(the_flat(), number);
}

static inline uint64_t entry_at(uint64_t number, uint64_t address)
{
    const uint64_t *entry = paging_entry(root(number), address, 1, NULL);

    return entry ? *entry : 0;
}

static inline char *frame_at(uint64_t number, uint64_t address)
{
    return physical_to_kernel(entry_at(number, address) & PAGE_ADDRESS);
}

static inline uint64_t free_pages(void)
{
    return memory_free_pages(&the_flat()->memory);
}

static inline void become_flat(void)
{
    flat_start();
    flat_enter();
}

static inline void all_are_refused(long error, uint64_t first_call, uint64_t number, uint64_t start,
                                   uint64_t end)
{
    world_remember();
    for (uint64_t call = first_call; call <= SYS_FLAT_LOOK; call++)
        CHECK(CALL(call, number, start, end, READ_WRITE, 0, FLAT_FILE) == error);
    CHECK(world_is_unchanged());
}
