#include "kernel/x86/cpu.h"

#include <cpuid.h>

#include "kernel/x86/descriptors.h"

enum {
    CR0_PROTECTED = 1 << 0,
    CR0_MONITOR_X87 = 1 << 1,
    CR0_X87_PRESENT = 1 << 4,
    CR0_X87_EXCEPTIONS = 1 << 5,
    CR0_WRITE_PROTECT = 1 << 16,
    CR0_PAGING = 1U << 31,
};

enum {
    CR4_PAE = 1 << 5,
    CR4_MACHINE_CHECK = 1 << 6,
    CR4_GLOBAL_PAGES = 1 << 7,
    CR4_FXSAVE = 1 << 9,
    CR4_SIMD_EXCEPTIONS = 1 << 10,
    CR4_UMIP = 1 << 11,
    CR4_FSGSBASE = 1 << 16,
    CR4_XSAVE = 1 << 18,
    CR4_SMEP = 1 << 20,
    CR4_SMAP = 1 << 21,
    CR4_KEYS = 1 << 22,
};

enum {
    LEAF7_EBX_FSGSBASE = 1 << 0,
    LEAF7_EBX_SMEP = 1 << 7,
    LEAF7_EBX_SMAP = 1 << 20,
    LEAF7_ECX_UMIP = 1 << 2,
    LEAF7_ECX_KEYS = 1 << 3,
};

enum {
    /* Trap, interrupt, direction, nested task and alignment check. */
    FLAGS_MASKED_ON_SYSCALL = 1 << 8 | 1 << 9 | 1 << 10 | 1 << 14 | 1 << 18,
};

struct leaf {
    unsigned eax, ebx, ecx, edx;
};

void syscall_entry(void);

static uint64_t control4 =
    CR4_PAE | CR4_MACHINE_CHECK | CR4_GLOBAL_PAGES | CR4_FXSAVE | CR4_SIMD_EXCEPTIONS;

/* All zeros if the CPU has no such leaf. */
static struct leaf read_leaf(unsigned number)
{
    struct leaf leaf = {0};

    __get_cpuid_count(number, 0, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
    return leaf;
}

static void adopt(bool present, uint64_t control, uint32_t feature)
{
    if (present) {
        control4 |= control;
        machine.features |= feature;
    }
}

void cpu_detect(bool may_use_keys)
{
    struct leaf basic = read_leaf(1);
    struct leaf extended = read_leaf(7);
    unsigned address_bits = read_leaf(0x80000008).eax & 0xff;

    machine.frame_limit = (1ULL << (address_bits ? address_bits : 36)) / PAGE_BYTES;
    adopt(basic.ecx & bit_XSAVE && basic.ecx & bit_AVX, CR4_XSAVE, MACHINE_HAS_AVX);
    adopt(extended.ebx & LEAF7_EBX_FSGSBASE, CR4_FSGSBASE, MACHINE_HAS_FSGSBASE);
    adopt(extended.ebx & LEAF7_EBX_SMEP, CR4_SMEP, 0);
    adopt(extended.ebx & LEAF7_EBX_SMAP, CR4_SMAP, 0);
    adopt(extended.ecx & LEAF7_ECX_UMIP, CR4_UMIP, 0);
    adopt(extended.ecx & LEAF7_ECX_KEYS, 0, MACHINE_HAS_KEYS);
    /* The gates clear vector registers with one AVX instruction. */
    adopt(may_use_keys && machine_has(MACHINE_HAS_KEYS) && machine_has(MACHINE_HAS_AVX), CR4_KEYS,
          MACHINE_USES_GATES);
}

static void map_area_pages(uint64_t area, uint64_t page, uint64_t pages, struct memory *memory)
{
    paging_map_kernel(area + page * PAGE_BYTES,
                      kernel_to_physical(memory_take_object(memory, pages)), pages, 0, memory);
}

struct cpu *cpu_make(uint32_t number, struct memory *memory)
{
    uint64_t area = CORE_AREAS + (uint64_t)number * CORE_AREA_BYTES;
    struct cpu *cpu = (struct cpu *)(area + (uint64_t)CORE_STATE_PAGE * PAGE_BYTES);

    map_area_pages(area, CORE_STACK_PAGE, CORE_STACK_PAGES + 1, memory);
    cpu->number = number;
    cpu->page_table = kernel_page_table;
    cpu->stack_top = (uint64_t)cpu;
    cpu->task_state.stacks[0] = cpu->stack_top;
    for (uint64_t i = 0; i < CORE_EMERGENCY_STACKS; i++) {
        uint64_t page = CORE_EMERGENCY_PAGE + 2 * i;

        map_area_pages(area, page, 1, memory);
        cpu->task_state.emergency_stacks[i] = area + (page + 1) * PAGE_BYTES;
    }
    return cpu;
}

void cpu_load(struct cpu *cpu)
{
    /* Alignment checking stays off, so a flag that one component sets cannot fault another. */
    uint64_t control0 = CR0_PROTECTED | CR0_MONITOR_X87 | CR0_X87_PRESENT | CR0_X87_EXCEPTIONS |
                        CR0_WRITE_PROTECT | CR0_PAGING;

    descriptors_load(cpu);
    __asm__ volatile("mov %0, %%cr0; mov %1, %%cr4" : : "r"(control0), "r"(control4) : "memory");
    if (machine_has(MACHINE_HAS_AVX))
        __asm__ volatile("xsetbv" : : "c"(0), "a"(ENABLED_STATE), "d"(0));

    msr_write(MSR_STAR, (uint64_t)(USER_DATA - 8) << 48 | (uint64_t)KERNEL_CODE << 32);
    msr_write(MSR_LSTAR, (uint64_t)syscall_entry);
    msr_write(MSR_SYSCALL_MASK, FLAGS_MASKED_ON_SYSCALL);
    msr_write(MSR_SYSENTER_CS, 0);
    msr_write(MSR_KERNEL_GS_BASE, (uint64_t)cpu);
}
