/* Flat spaces, as kernel/abi/flat.h describes them, and the system calls that page them. */
#pragma once

#include <stdatomic.h>

#include "kernel/abi/flat.h"
#include "kernel/x86/paging.h"

/* It takes a page, and lasts for good like its first root. */
struct flat {
    uint32_t key;
    uint64_t first_root;
    /* For all below, and for all that its component may page. Nobody waits for it. */
    atomic_flag is_locked;
    struct memory memory;        /* of those pages, their nodes, and the other roots */
    const struct memory *source; /* the pool that last set some aside, or NULL */
    uint64_t last_root;          /* none has a higher number */
    uint64_t cleared;            /* how far SYS_FLAT_CLEAR has come in that one */
};

enum {
    FLAT_PAGES = 3, /* itself, its first root, and the node above its own area */
};

/* NULL for a native space. */
static inline struct flat *flat_of(uint64_t page_table)
{
    const uint64_t entry = paging_root(page_table)[ROOT_FLAT_ENTRY];

    return entry ? physical_to_kernel(entry) : NULL;
}

/* Its SCBs lie under that key, beyond all that can be mapped there. */
static inline uint64_t flat_scb_offset(uint32_t key)
{
    return key_base(key) + KEY_BYTES;
}

/* Whether a component with that key can be in the page table, and have pages there. */
static inline bool flat_admits(uint64_t page_table, uint64_t key)
{
    const struct flat *flat = flat_of(page_table);

    return !flat || flat->key == key;
}

/* Returns the physical address of the first root. */
uint64_t flat_make(struct memory *memory, uint32_t key);
