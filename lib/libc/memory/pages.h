/*
 * Two page allocators over memory that can be backed but never given back. Addresses and lengths
 * are multiples of PAGE_BYTES, all memory comes filled with zeros, and the caller does the locking.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernel/abi/boot.h"

/* The user of the allocators provides this: backs pages that never were, all or none. */
bool janus_back_pages(uintptr_t start, size_t length);

/* Ordinary memory. It is backed without holes, so that freed neighbours always merge. */
struct heap {
    uintptr_t start, end;
    uintptr_t fresh;       /* from here on, no page was ever handed out */
    uintptr_t backed;      /* from here on, no page is backed */
    struct free_run *free; /* below `fresh`, by address */
};

static inline struct heap heap_over(uintptr_t start, uintptr_t end)
{
    return (struct heap){.start = start, .end = end, .fresh = start, .backed = start};
}

/* Returns 0 if there is no room. */
uintptr_t janus_heap_take(struct heap *heap, size_t length);
/* Takes the pages that follow a taken page, if they are free. */
bool janus_heap_extend(struct heap *heap, uintptr_t start, size_t length);
/* Whether every page of the range is taken. */
bool janus_heap_holds(const struct heap *heap, uintptr_t start, size_t length);
/* The bytes that are backed and not taken. */
size_t janus_heap_unused(const struct heap *heap);
/* Pages that are not taken stay as they are. */
void janus_heap_release(struct heap *heap, uintptr_t start, size_t length);

/*
 * Address space that is backed only where it is opened, such as stacks with their guards. A
 * released reservation keeps its backed pages, and serves the next request that it can hold.
 */
struct reservations {
    uint8_t *states; /* one for each page from `start`; backed as it grows */
    uintptr_t start, end;
    size_t used;          /* states in use */
    size_t states_backed; /* in bytes */
};

static inline struct reservations reservations_over(uintptr_t start, uintptr_t end)
{
    size_t table = ((end - start) / PAGE_BYTES + PAGE_BYTES - 1) & -(size_t)PAGE_BYTES;

    return (struct reservations){.states = (uint8_t *)start, .start = start + table, .end = end};
}

/* Returns 0 if there is no room. The page below a reservation is never backed. */
uintptr_t janus_reserve(struct reservations *area, size_t length);
/* Takes and opens backed pages of released reservations, or returns 0. It backs nothing. */
uintptr_t janus_reserve_spare(struct reservations *area, size_t length);
/* Whether every page of the range is reserved. */
bool janus_reserved_holds(const struct reservations *area, uintptr_t start, size_t length);
/* For a range that is held: makes it usable. Pages that are open already keep their bytes. */
bool janus_reserved_open(struct reservations *area, uintptr_t start, size_t length);
/* For a range that is held: how many of its bytes are open. */
size_t janus_reserved_opened(const struct reservations *area, uintptr_t start, size_t length);
/* The bytes that are backed and not reserved. */
size_t janus_reserved_unused(const struct reservations *area);
/* Pages that are not reserved stay as they are. */
void janus_reserved_release(struct reservations *area, uintptr_t start, size_t length);
