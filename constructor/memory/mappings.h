/*
 * What components have mapped. A page goes back to its payer's pool with its last mapping, and a
 * page-table node with its last page. Most of these pause between short steps. Statuses and flags
 * are the kernel's. What fails takes back what it has mapped, so with MAP_REPLACE it must not fail.
 */
#pragma once

#include "constructor/state/slots.h"
#include "kernel/abi/syscall.h"

enum {
    PAGES_PER_NODE = 512,
};

struct pages {
    const struct component *component;
    uint64_t offset; /* from its base */
    uint64_t count;
};

/* A payer of NULL stands for the free memory, and is for what is never unmapped. */

/* New frames, which are writable. */
long memory_map_zeros(struct pages pages, const struct component *payer);
long memory_map_adjacent_zeros(struct pages pages, const struct component *payer);

/* New frames, filled from whole pages of the constructor's. */
long memory_map_copy(struct pages pages, const void *from, unsigned flags,
                     const struct component *payer);

/* The frames that the source has mapped from that offset on, with its holes. */
long memory_share(struct pages pages, const struct component *source, uint64_t offset,
                  unsigned flags, const struct component *payer);

/* As much of that as one short step does, without a pause. Returns how many pages. */
long memory_share_step(struct pages pages, const struct component *source, uint64_t offset,
                       unsigned flags, const struct component *payer);

long memory_map_device(struct pages pages, uint64_t physical, unsigned flags,
                       const struct component *payer);

/* Both pass over holes. */
void memory_protect(struct pages pages, unsigned flags);
void memory_unmap(struct pages pages);

/* Of the RAM that is mapped there. It does not pause. */
long memory_physical_address(const struct component *component, uint64_t offset);

/* Between mapped RAM, of which the first must be writable. Offsets are checked by the caller. */
long memory_copy(const struct component *to, uint64_t to_offset, const struct component *from,
                 uint64_t from_offset, uint64_t bytes);
long memory_write(const struct component *to, uint64_t offset, const void *from, uint64_t bytes);

/* Takes the lock, and writes to an address that the caller named. 0, -EFAULT or -ESRCH. */
long memory_give_to_caller(uint64_t address, const void *from, uint64_t bytes);

/* Whether all of a few bytes could be read. It does not pause, and needs no lock. */
bool memory_read(void *to, const struct component *from, uint64_t offset, uint64_t bytes);

/*
 * At boot, for threads' strides in the stack area or regions' in the region area. Leaf nodes come
 * from the pools of those who map there. The nodes above serve many payers, so none pays for them.
 */
long memory_reserve_strides(const struct component *target, uint64_t offset, uint64_t bytes);

/* Where an address of the constructor's lies from its base. */
static inline uint64_t own_offset(const void *address)
{
    return (uint64_t)address - key_base(CONSTRUCTOR_KEY);
}
