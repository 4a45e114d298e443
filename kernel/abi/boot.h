/* The boot image after the kernel, and what the kernel hands to the constructor. */
#pragma once

#include <stdint.h>

#include "kernel/abi/ids.h"
#include "kernel/abi/options.h"
#include "kernel/abi/screen.h"

enum {
    PAGE_BYTES = 4096,
    CAPABILITY_BYTES = 40,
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
    KEY_SHIFT = 43,
};

enum {
    /* A component can map only so many, which keeps the last key off the end of the lower half. */
    KEY_BYTES = 6ULL << 40,
    /* What one entry of a page table's root covers. */
    ROOT_ENTRY_BYTES = 1ULL << 39,
};

/* What a program's code relies on that a crossing does not otherwise look after. */
enum program_feature {
    USES_FS = 1 << 0,           /* thread-local variables or a stack protector */
    USES_LEGACY_STATE = 1 << 1, /* x87, MMX or iret */
    USES_MXCSR = 1 << 2,        /* it reads or sets the floating-point environment */
    BORROWS_X87 = 1 << 3,       /* set by the program itself, in janus_guard_x87_in_calls */
};

/*
 * A linked component, flattened: text, read-only data and data follow each other in whole pages,
 * in the payload as in memory. The bss comes after them, and then its tables by id. Symbols are
 * offsets from the text.
 */
struct program {
    uint32_t offset; /* of the text in the payload; page aligned */
    uint32_t text_pages;
    uint32_t rodata_pages;
    uint32_t data_pages;
    uint32_t bss_pages;
    uint32_t spare_bytes; /* that the data and bss leave of their last page */
    uint32_t tls_bytes;   /* the TLS segment's size in memory plus its alignment, or 0 */
    uint32_t features;
    uint32_t start;               /* janus_start */
    uint32_t serve;               /* janus_serve */
    uint32_t serve_from_kernel;   /* janus_serve_from_kernel */
    uint32_t call_kernel;         /* janus_call_kernel */
    uint32_t linux_entry;         /* janus_linux_entry */
    uint32_t self;                /* janus_self */
    struct id_counts table_bytes; /* for each id of a kind */
};

static inline uint64_t program_table_pages(const struct program *program,
                                           const struct id_counts *ids)
{
    uint64_t bytes = 0;

#pragma GCC unroll 8
    for (enum id_kind kind = 0; kind < ID_KINDS; kind++)
        bytes += (uint64_t)id_count(&program->table_bytes, kind) * id_count(ids, kind);
    return pages_for(bytes);
}

/* Starts the payload, which is appended to the kernel's flat file. */
struct payload {
    uint32_t magic;
    uint32_t pages; /* of the whole payload */
    uint32_t plan;  /* offset of the plan, which only the constructor reads */
    struct id_counts ids;
    struct program constructor;
};

enum machine_feature {
    MACHINE_HAS_KEYS = 1 << 0,
    MACHINE_HAS_AVX = 1 << 1,
    MACHINE_HAS_FSGSBASE = 1 << 2,
    MACHINE_USES_GATES = 1 << 3,
    MACHINE_USES_PCID = 1 << 4,
    MACHINE_USES_X2APIC = 1 << 5,
    MACHINE_USES_TSC_DEADLINE = 1 << 6,
    MACHINE_HAS_INVARIANT_TSC = 1 << 7,
    MACHINE_HAS_NO_EXECUTE = 1 << 8,
    MACHINE_LACKS_SERIAL = 1 << 9,
    MACHINE_IS_GUEST = 1 << 10,
};

/* What the rate of the time stamp counter was taken from. */
enum clock_source {
    CLOCK_FROM_HPET,
    CLOCK_FROM_ACPI_TIMER,
    CLOCK_FROM_PIT,
    CLOCK_FROM_CPUID,
};

/* What the kernel's boot found out and passes on, for the constructor to use or report. */
struct findings {
    uint64_t acpi_root; /* the physical address of the XSDT or RSDT, or 0 */
    enum clock_source clock_source;
    uint32_t cores_past_limits; /* of their number, or of their APIC ids */
    uint32_t cores_silent;
    uint32_t cores_out_of_step;
    bool options_were_cut;
    char options[MAX_OPTIONS_BYTES];
    struct screen screen;
};

/* The constructor's capabilities at boot. */
enum boot_slot {
    BOOT_SLOT_CORE = 1024,
    BOOT_SLOT_TIMER,
    BOOT_SLOT_COUNTERS,
    BOOT_SLOT_PORTS,
    BOOT_SLOT_INTERRUPTS,
    BOOT_SLOT_DEVICE_MEMORY,
    BOOT_SLOT_PAGE_TABLE,
    BOOT_SLOT_CAPABILITY_TABLE,
    BOOT_SLOT_COMPONENT,
    BOOT_SLOT_THREAD,
    BOOT_SLOT_DEAD_ENDPOINT, /* its server has always died already */
    BOOT_SLOT_MEMORY,        /* its quota is all free RAM */
    BOOT_SLOT_FREE,
};

/* From BOOT_SLOT_FREE on it has so many empty slots, and one for each thread id. */
enum {
    BOOT_SPARE_SLOTS = 256,
    BOOT_SLOTS_PER_COMPONENT = 4,
};

static inline uint64_t boot_slot_count(const struct id_counts *ids)
{
    return BOOT_SLOT_FREE + BOOT_SPARE_SLOTS +
           (uint64_t)ids->components * BOOT_SLOTS_PER_COMPONENT + ids->threads;
}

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
    struct findings found;
};

_Static_assert(sizeof(struct boot_info) <= PAGE_BYTES, "it has one page");
