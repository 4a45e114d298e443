/* Pools and mappings. All that fills or maps pages pauses between short steps. Statuses are the
 * kernel's. */
#pragma once

#include "constructor/state/slots.h"
#include "kernel/abi/syscall.h"

enum {
    PAGES_PER_NODE = 512,
    /* The kernel maps with interrupts off. */
    PAGES_PER_STEP = 128,
};

/* Whether the pool has room for so many frames, and for the nodes of so many mappings of them. */
bool pool_can_map(const struct component *payer, uint64_t pages, uint64_t mappings);
uint64_t pool_free_pages(const struct component *payer);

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

/*
 * A thread's stride in the stack area, or a region's in the region area. Its leaf nodes come from
 * the payer's pool and go when it is cleared. The nodes above are shared by many payers, so they
 * are reserved at boot, from nobody's pool.
 */
long memory_reserve_strides(const struct component *target, uint64_t offset, uint64_t bytes);
void memory_clear_stride(const struct component *target, uint64_t offset, uint64_t bytes);

/* Unmaps its program, heap and devices. */
void memory_clear_private(const struct component *component);

/* Copies into a component's pool, at that many bytes from the start of the frame. */
long pool_write(const struct component *component, uint64_t frame, uint64_t offset,
                const void *from, uint64_t bytes);
