/* Each of the kernel's page tables is a process, whose mappings follow the table as a TLB does. */
#pragma once

#include "process.h"

/* Makes the RAM, as a file that every process can map. */
void spaces_init(uint64_t ram_bytes);

const struct process *space_process(uint64_t page_table);

/* Gives the process the table's pages, with their permissions and keys. Whether any changed. */
bool space_update(uint64_t page_table);
