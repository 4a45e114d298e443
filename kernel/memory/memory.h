/*
 * Physical memory. All free pages are alike, and a pool is a quota on them. A page is taken either
 * as a frame or as a kernel object, and is free again once nothing refers to it.
 *
 * Any core may release pages at any time. Those who take from one pool must keep each other out.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernel/abi/boot.h"

enum {
    MAX_BOOT_MEMORIES = 32,
};

/* A pool. It never moves once it has been taken from. Pages are named by their frame numbers. */
struct memory {
    uint32_t quota;
    uint32_t used;
    /* Adjacent pages that are its own for good, and part of its quota. It uses those first. */
    uint32_t start, end;
    uint32_t low, high;   /* those between have not been taken since it was last empty */
    uint32_t list;        /* of those that were, and have come back */
    uint32_t overwritten; /* counts the pages taken that were not blank, as a measure of work */
};

struct page_record {
    struct memory *payer;
    /* Of a frame: its mappings. Of a node: 1 and its entries. Of a free page: the next one. */
    _Atomic uint64_t references;
};

/* The pages that are no pool's own. There are always enough for all quotas. */
struct common_memory {
    struct bank {
        uint32_t start, pages;
        uint32_t fresh; /* so many, at its end, have never been taken */
        struct page_record *records;
    } banks[MAX_BOOT_MEMORIES];
    uint32_t bank_count;
    uint32_t lists[2]; /* by whether they are known to hold only zeros */
};

extern struct common_memory common_memory;

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline struct memory memory_range(uint64_t base, uint32_t pages)
{
    const uint32_t start = base / PAGE_BYTES;

    return (struct memory){pages, 0, start, start + pages, start, start + pages, 0, 0};
}

static inline uint64_t memory_free_pages(const struct memory *memory)
{
    return memory->quota - memory->used;
}

static inline uint64_t memory_adjacent_pages(const struct memory *memory)
{
    return memory->high - memory->low;
}

/* How much of its quota surely stands for common pages that it has not taken. */
uint64_t memory_spare_pages(const struct memory *memory);

/* At the end of boot: makes the rest of a range common, and returns how many pages that adds. */
uint32_t memory_make_common(const struct memory *range);

/* NULL for what never comes back: devices, the image, and all that boot has taken. */
struct page_record *memory_record(uint64_t physical);

/* These need that many free pages, and more than one need adjacent ones. Each has one reference. */
void *memory_take_object(struct memory *memory, uint64_t pages);
void *memory_take_unzeroed(struct memory *memory, uint64_t pages);
void *memory_take_adjacent(struct memory *memory); /* the next of those, zeroed */

/* Adds a reference, or drops one that no core can use any more. A blank page holds only zeros. */
void memory_hold(uint64_t physical);
void memory_release_as(uint64_t physical, bool is_blank);
#define memory_release(physical) memory_release_as(physical, false)
