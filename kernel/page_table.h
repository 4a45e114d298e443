/* Page tables as kernel objects. */
#pragma once

#include <stdbool.h>

#include "kernel/memory.h"

/* Takes one page, and returns its physical address. */
uint64_t page_table_make(struct memory *memory, bool with_gates);

/* The entry for a component's page of RAM, less its physical address. */
uint64_t page_table_attributes(uint64_t address, unsigned flags);
