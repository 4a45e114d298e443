/* Page tables as kernel objects. */
#pragma once

#include <stdbool.h>

#include "kernel/syscall.h"

/* Takes one page, and returns its physical address. */
uint64_t page_table_make(struct memory *memory, bool with_gates);

/* The entry for a component's page of RAM, less its physical address. */
uint64_t page_table_attributes(uint64_t address, unsigned flags);

/*
 * For a request that has "page table, address" from that argument on: the physical address of the
 * RAM there, if its entry has these bits.
 */
long page_table_find_ram(const struct request *request, int argument, uint64_t bits);
