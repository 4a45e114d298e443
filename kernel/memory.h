/* Physical memory, and its retyping into user frames and kernel objects. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "kernel/abi/boot.h"

/*
 * Frames grow from the bottom and kernel objects from the top, so one comparison tells whether a
 * page may be mapped, and no page is ever both.
 */
struct memory {
    uint64_t base;
    uint32_t pages;
    uint32_t frames; /* pages below this index are user frames */
    uint32_t end;    /* pages from this index on are kernel objects */
};

static inline struct memory memory_range(uint64_t base, uint32_t pages)
{
    return (struct memory){.base = base, .pages = pages, .end = pages};
}

static inline uint64_t memory_address(const struct memory *memory, uint64_t page)
{
    return memory->base + page * PAGE_BYTES;
}

static inline uint64_t memory_free_pages(const struct memory *memory)
{
    return memory->end - memory->frames;
}

/* Needs that many free pages, and leaves in them what their last owner did. */
void *memory_take_unzeroed(struct memory *memory, uint64_t pages);

/* Both need that many free pages. Objects and frames come zeroed. */
void *memory_take_object(struct memory *memory, uint64_t pages);
uint64_t memory_take_frames(struct memory *memory, uint64_t pages);
