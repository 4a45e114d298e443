/* One CPU's control registers, descriptor tables and stacks. */
#pragma once

#include "kernel/machine.h"
#include "kernel/x86/paging.h"

enum {
    /* x87, SSE and AVX. Without the PKRU bit, xrstor cannot change rights. */
    ENABLED_STATE = 7,
    /* Of the CPU's 4,096. More would only make a flush slower: no TLB holds that many tables. */
    PCID_COUNT = 256,
};

struct task_state {
    uint32_t reserved;
    uint64_t stacks[4];           /* by privilege level */
    uint64_t emergency_stacks[8]; /* from 1 in an interrupt descriptor, from 0 here */
    uint16_t reserved_too;
    uint16_t port_bitmap;
} __attribute__((packed));

struct cpu {
    uint64_t stack_top;
    uint64_t user_sp; /* for a moment, on the way in */
    /* Other cores read these two, which differ only during a switch: see tlb.h. */
    uint64_t page_table;
    uint64_t last_loaded;
    uint32_t number;
    _Atomic bool disowns_all; /* see tlb.h */
    uint64_t descriptors[DESCRIPTOR_COUNT];
    struct task_state task_state;
    _Atomic uint64_t pcid_owners[PCID_COUNT];
};

static inline struct cpu *cpu_this(void)
{
    uint64_t sp;

    __asm__("mov %%rsp, %0" : "=r"(sp));
    return (struct cpu *)((sp & -(uint64_t)CORE_AREA_BYTES) +
                          (uint64_t)CORE_STATE_PAGE * PAGE_BYTES);
}

static inline uint64_t msr_read(uint32_t msr)
{
    uint32_t low;
    uint32_t high;

    __asm__ volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(msr));
    return (uint64_t)high << 32 | low;
}

static inline void msr_write(uint32_t msr, uint64_t value)
{
    __asm__ volatile("wrmsr" : : "c"(msr), "a"((uint32_t)value), "d"(value >> 32) : "memory");
}

/* Earlier stores are visible to all before anything later starts, a write to an MSR included. */
static inline void cpu_fence(void)
{
    __asm__ volatile("mfence; lfence" : : : "memory");
}

static inline uint64_t cpu_fs_base(void)
{
    uint64_t base;

    if (!machine_has(MACHINE_HAS_FSGSBASE))
        return msr_read(MSR_FS_BASE);
    __asm__ volatile("rdfsbase %0" : "=r"(base));
    return base;
}

static inline void cpu_set_fs_base(uint64_t base)
{
    if (machine_has(MACHINE_HAS_FSGSBASE))
        __asm__ volatile("wrfsbase %0" : : "r"(base));
    else
        msr_write(MSR_FS_BASE, base);
}

/* The GS base is written each time, since whoever ran last may have zeroed it. */
static inline void cpu_prepare_user(uint32_t rights, uint64_t gs_base)
{
    if (machine_has(MACHINE_USES_GATES))
        __asm__ volatile("wrgsbase %0; wrpkru" : : "r"(gs_base), "a"(rights), "c"(0), "d"(0));
    else if (machine_has(MACHINE_HAS_FSGSBASE))
        __asm__ volatile("wrgsbase %0" : : "r"(gs_base));
    else
        msr_write(MSR_GS_BASE, gs_base);
}

/* sti takes effect after the next instruction, so no interrupt slips in before the halt. */
static inline void cpu_wait_for_interrupt(void)
{
    __asm__ volatile("sti; hlt; cli" : : : "memory");
}

static inline _Noreturn void cpu_stop(void)
{
    for (;;)
        __asm__ volatile("cli; hlt");
}

/* The stacks and state of core `number`. The state starts a zeroed page. */
struct cpu *cpu_make(uint32_t number, struct memory *memory);

/* Sets up the calling CPU as that core. */
void cpu_load(struct cpu *cpu);
