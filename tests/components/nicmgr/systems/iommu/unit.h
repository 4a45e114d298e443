/*
 * An Intel IOMMU in plain memory. It acts whenever the constructor looks at the clock, and caches
 * all of its tables, absent entries too, until its queue tells it to forget them.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In `capabilities`. */
enum {
    HAS_PROTECTED_MEMORY = 3 << 5,
    WALKS_3_LEVELS = 1 << 9,
    WALKS_4_LEVELS = 1 << 10,
};

/* In `extended`. */
enum {
    HAS_QUEUE = 1 << 1,
    PASSES_THROUGH = 1 << 6,
    FORCES_SNOOPING = 1 << 7,
};

/* In `status`. */
enum {
    TRANSLATES = 1U << 31,
    USES_QUEUE = 1 << 26,
    REMAPS_INTERRUPTS = 1 << 25,
};

extern struct unit {
    uint64_t version;
    uint64_t capabilities;
    uint64_t extended;
    uint32_t command;
    uint32_t status;
    uint64_t root_table;
    uint8_t unused[0x64 - 0x28];
    uint32_t protected_memory;
    uint8_t unused_2[0x88 - 0x68];
    uint64_t queue_tail;
    uint64_t queue_address;
    uint32_t unused_3;
    uint32_t completion_status;
    uint32_t completion_control;
} unit;

enum outcome {
    BLOCKED,
    PASSED,
    PASSED_AND_SNOOPED, /* even if the device asks to go past the CPU's caches */
};

/* What becomes of DMA that arrives under that function's name. */
enum outcome unit_dma(uint32_t function, uint64_t address);
