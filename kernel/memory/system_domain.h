/*
 * The kernel's side of the system domain. PKRU restricts ring 0 on user pages too, so the kernel
 * uses its own mapping of the same memory. Without gates it keeps the same state there, and
 * components see only the SCBs.
 */
#pragma once

#include <stdbool.h>

#include "gates/state.h"
#include "kernel/memory/memory.h"

extern const struct gates_header gates_page;

/* How long the tables by id are, here and in the rest of the kernel. */
extern struct id_counts ids;

extern struct scb *scbs;
extern struct record *records;
extern struct dcb *dcbs;

void system_domain_init(struct memory *memory, struct id_counts counts);

/* Gives a new page table the whole domain, or a read-only view of the SCBs, at that offset. */
void system_domain_link(uint64_t page_table, bool with_gates, uint64_t offset);

bool system_domain_has_gates(uint64_t page_table);
void system_domain_map_gate_table(uint32_t component, struct gate_entry *gate_table);
void system_domain_unmap_gate_table(uint32_t component);
