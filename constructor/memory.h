/* Slots, pools and mappings. Once threads run, all of this needs resource_lock. */
#pragma once

#include "constructor/component.h"
#include "kernel/abi/syscall.h"

/* Statuses are the kernel's. */

uint32_t slot_allocate(void);

/* The slot of boot memory that has so many pages free; an empty slot if none has. */
uint32_t system_memory(uint64_t pages);

/* Whether the pool has room for so many frames, and for the nodes of so many mappings of them. */
bool pool_can_map(const struct component *payer, uint64_t pages, uint64_t mappings);
uint64_t pool_free_pages(const struct component *payer);

/* The most that one mapping's page-table nodes can take. */
uint64_t node_pages(uint64_t pages);

/* The index of the first of so many zeroed, adjacent frames. */
long pool_take_frames(const struct component *payer, uint64_t pages);

struct frames {
    uint32_t memory; /* slot */
    uint64_t first;
    uint64_t count;
};

/* Maps them at that offset from the target's base. */
long memory_map(const struct component *target, uint64_t offset, struct frames frames,
                unsigned flags, const struct component *payer);

/* Maps new frames of the payer's, writable. Returns the index of the first. */
long memory_map_zeros(const struct component *target, uint64_t offset, uint64_t pages,
                      const struct component *payer);

/* Copies into a component's pool, at that many bytes from the start of the frame. */
long pool_write(const struct component *component, uint64_t frame, uint64_t offset,
                const void *from, uint64_t bytes);

static inline uint64_t pages_for(uint64_t bytes)
{
    return (bytes + PAGE_BYTES - 1) / PAGE_BYTES;
}
