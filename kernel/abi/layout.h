/* Where things lie within a component's KEY_BYTES of addresses, as offsets from its base. */
#pragma once

#include "gates/convention.h"
#include "kernel/abi/boot.h"

enum {
    HEAP_AREA = 4ULL << 30, /* backed on request; the program lies below it */
    HEAP_AREA_END = 196ULL << 30,
    DEVICE_AREA = HEAP_AREA_END,
    DEVICE_AREA_END = 228ULL << 30,
    FILE_AREA = DEVICE_AREA_END, /* read-only, and unchanged while the component lives */
    FILE_AREA_END = 256ULL << 30,
    STACK_AREA = 256ULL << 30,
    STACK_AREA_END = STACK_AREA + 1ULL * MAX_THREADS * STACK_STRIDE,
    REGION_AREA = 2ULL << 40,
};

enum {
    MAX_REGIONS = 1 << 16,
    REGION_STRIDE = 64 << 20,
    /* Above each stack: this much for the thread's context and libc, plus the program's TLS. */
    THREAD_AREA_BYTES = 2048,
    STACK_TOP_ALIGNMENT = 512,
    /* A stack and what lies above it take at most half a stride; the rest is its guard. */
    MAX_STACK_BYTES = STACK_STRIDE / 2,
};

_Static_assert(STACK_AREA_END < REGION_AREA - ROOT_ENTRY_BYTES, "stacks fit, and flat files");
_Static_assert(REGION_AREA + 1ULL * MAX_REGIONS * REGION_STRIDE <= KEY_BYTES, "regions fit");

/* Capability slots that a component may find filled. */
enum {
    SLOT_TIMER = 1,
    SLOT_COUNTERS,
    SLOT_FIRST_IMPORT,
};

static inline uint64_t key_base(uint32_t key)
{
    return (uint64_t)key << KEY_SHIFT;
}

/* Where thread 0's stack starts in a component with that much TLS. */
static inline uint64_t first_stack_top(uint64_t tls_bytes)
{
    return (STACK_AREA + STACK_STRIDE - THREAD_AREA_BYTES - tls_bytes) & -STACK_TOP_ALIGNMENT;
}
