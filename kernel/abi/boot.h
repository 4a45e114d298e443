/* The boot image after the kernel, and what the kernel hands to the constructor. */
#pragma once

#include <stdint.h>

enum {
    PAGE_BYTES = 4096,
    PAYLOAD_MAGIC = 0x53554e4a, /* "JNUS" */
};

static inline uint64_t pages_for(uint64_t bytes)
{
    return (bytes + PAGE_BYTES - 1) / PAGE_BYTES;
}

/* Keys 0 and 1 belong to the system. A component's addresses start at its key << KEY_SHIFT. */
enum {
    FIRST_COMPONENT_KEY = 2,
    KEY_COUNT = 16,
    KEY_SHIFT = 39,
};

/* What a program's code relies on that a crossing does not otherwise look after. */
enum program_feature {
    USES_FS = 1 << 0,           /* thread-local variables or a stack protector */
    USES_LEGACY_STATE = 1 << 1, /* x87, MMX or iret */
};

/*
 * A linked component, flattened: text, read-only data and data follow each other in whole pages,
 * in the payload as in memory, and bss comes after them. Symbols are offsets from the text.
 */
struct program {
    uint32_t offset; /* of the text in the payload; page aligned */
    uint32_t text_pages;
    uint32_t rodata_pages;
    uint32_t data_pages;
    uint32_t bss_pages;
    uint32_t tls_bytes; /* the TLS segment's size in memory plus its alignment, or 0 */
    uint32_t features;
    uint32_t start;             /* janus_start */
    uint32_t serve;             /* janus_serve */
    uint32_t serve_from_kernel; /* janus_serve_from_kernel */
    uint32_t call_kernel;       /* janus_call_kernel */
    uint32_t linux_entry;       /* janus_linux_entry */
    uint32_t self;              /* janus_self */
};

/* Starts the payload, which is appended to the kernel's flat file. */
struct payload {
    uint32_t magic;
    uint32_t pages; /* of the whole payload */
    uint32_t plan;  /* offset of the plan, which only the constructor reads */
    struct program constructor;
};

enum machine_feature {
    MACHINE_HAS_KEYS = 1 << 0,
    MACHINE_HAS_AVX = 1 << 1,
    MACHINE_HAS_FSGSBASE = 1 << 2,
    MACHINE_USES_GATES = 1 << 3,
};

enum {
    MAX_BOOT_MEMORIES = 32,
};

/* The constructor's capabilities at boot. */
enum boot_slot {
    BOOT_SLOT_CORE = 1024,
    BOOT_SLOT_TIMER,
    BOOT_SLOT_COUNTERS,
    BOOT_SLOT_PORTS,
    BOOT_SLOT_INTERRUPTS,
    BOOT_SLOT_DEVICE_MEMORY,
    BOOT_SLOT_PAYLOAD,
    BOOT_SLOT_PAGE_TABLE,
    BOOT_SLOT_CAPABILITY_TABLE,
    BOOT_SLOT_COMPONENT,
    BOOT_SLOT_THREAD,
    BOOT_SLOT_DEAD_ENDPOINT, /* its server has always died already */
    BOOT_SLOT_MEMORY,
    BOOT_SLOT_FREE = BOOT_SLOT_MEMORY + MAX_BOOT_MEMORIES,
    BOOT_SLOT_COUNT = 16384,
};

enum {
    CONSTRUCTOR_ID = 1,
    CONSTRUCTOR_KEY = FIRST_COMPONENT_KEY,
    BOOT_THREAD_ID = 1,
};

/* Mapped at the start of the constructor's DEVICE_AREA. */
struct boot_info {
    uint64_t payload; /* mapped read-only */
    uint64_t ticks_per_second;
    uint32_t machine;
    uint32_t core_count;
    uint32_t memory_count; /* capabilities from BOOT_SLOT_MEMORY on */
};
