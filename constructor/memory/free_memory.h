/* The memory that belongs to no component. Taking and giving pause. Statuses are the kernel's. */
#pragma once

#include <stdint.h>

void free_memory_init(void);

/* Puts a capability to so many adjacent pages in the slot. */
long free_memory_take(uint32_t slot, uint64_t pages);

/* Takes back the slot's memory, none of which may be retyped. */
void free_memory_give(uint32_t slot);

uint64_t free_memory_pages(void);

/* The slot of memory with a free page, for a page-table node that is never given back. */
uint32_t free_memory_for_node(void);
