/* Flat spaces, as kernel/abi/flat.h describes them, and the system calls that page them. */
#pragma once

#include <stdatomic.h>

#include "kernel/abi/flat.h"
#include "kernel/x86/paging.h"

/* It takes a page, and lasts for good like its page table. */
struct flat {
    uint32_t key;
    /* For all below, and for the program's part of the page table. Nobody waits for it. */
    atomic_flag is_locked;
    struct memory memory; /* of the program's pages and their nodes */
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

/* Returns the physical address of the new page table. Takes two pages. */
uint64_t flat_make(struct memory *memory, uint32_t key);
