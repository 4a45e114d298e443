/*
 * Each component's pool is a quota on the machine's free pages, so nothing that others do can keep
 * it from them. None of these pauses. Statuses are the kernel's.
 */
#pragma once

#include "constructor/state/slots.h"

/*
 * At boot: makes the pool, which keeps so many adjacent pages for good, as part of its quota. Only
 * DMA and a capability table of more than one page need any.
 */
long pool_create(struct component *component, uint64_t adjacent_pages);

/* Takes from the free memory, until the pool has that many free pages. */
long pool_open(const struct component *component, uint64_t pages);

/* Gives back all that is free in it. */
void pool_close(const struct component *component);

long pool_grow(const struct component *component, uint64_t pages);
long pool_shrink(const struct component *component, uint64_t pages);
uint64_t pool_free_pages(const struct component *component);

/* With those that a flat component has set aside, which the constructor cannot take. */
uint64_t pool_unused_pages(const struct component *component);

/* What is in no pool. */
uint64_t free_memory_pages(void);
