/* Physical memory, and its retyping into user frames and kernel objects. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * Frames grow from the bottom and kernel objects from the top, so one comparison tells whether a
 * page may be mapped, and no page is ever both.
 */
struct memory {
    uint64_t base;
    uint64_t frames; /* pages below this index are user frames */
    uint64_t end;    /* pages from this index on are kernel objects, or were split off */
};

static inline uint64_t memory_free_pages(const struct memory *memory)
{
    return memory->end - memory->frames;
}

/* These three need that many free pages. Objects and frames come zeroed. */
void *memory_take_object(struct memory *memory, uint64_t pages);
uint64_t memory_take_frames(struct memory *memory, uint64_t pages);
struct memory memory_take_range(struct memory *memory, uint64_t pages);
