/* Made-up ACPI tables. Comes before every file, to move the direct map. */
#pragma once

#include <stddef.h>

#include "kernel/x86/layout.h"

extern uint8_t *low_memory;
#define DIRECT_MAP ((uint64_t)low_memory)
#define MAPPED_BYTES (8ULL << 30) /* where this machine's physical addresses end */

enum {
    BOOT_APIC_ID = 6,
    HEADER_BYTES = 36,
    LENGTH_AT = 4,
    CHECKSUM_AT = 9,
};

/* Zeroes all memory. Any access past it faults. */
void firmware_reset(void);

/* Revision 0 ends before `wide_root`, which is written all the same. */
void put_pointer(uint64_t address, uint8_t revision, uint32_t root, uint64_t wide_root);

/* An empty table. These three keep its length and checksum right. */
void put_table(uint64_t table, const char *signature);
void append(uint64_t table, const void *data, size_t bytes);
void set_length(uint64_t table, uint32_t bytes);
