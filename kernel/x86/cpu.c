#include "kernel/x86/cpu.h"

#include "kernel/x86/descriptors.h"
#include "kernel/x86/features.h"

enum {
    CR0_PROTECTED = 1 << 0,
    CR0_MONITOR_X87 = 1 << 1,
    CR0_X87_PRESENT = 1 << 4,
    CR0_X87_EXCEPTIONS = 1 << 5,
    CR0_WRITE_PROTECT = 1 << 16,
    CR0_PAGING = 1U << 31,
};

enum {
    /* Trap, interrupt, direction, nested task and alignment check. */
    FLAGS_MASKED_ON_SYSCALL = 1 << 8 | 1 << 9 | 1 << 10 | 1 << 14 | 1 << 18,
};

enum {
    /* As after a reset, whatever the firmware left, but with write-combining in entry 1. */
    PAGE_ATTRIBUTE_TABLE = 0x0007040600070106,
};

void syscall_entry(void);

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
    cpu->page_table = cpu->last_loaded = kernel_page_table;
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
    msr_write(MSR_PAT, PAGE_ATTRIBUTE_TABLE);
    /* CR3's low bits are zero here, as they must be when PCIDs are switched on. */
    __asm__ volatile("mov %0, %%cr0; mov %1, %%cr4"
                     :
                     : "r"(control0), "r"(features_control4)
                     : "memory");
    if (machine_has(MACHINE_HAS_AVX))
        __asm__ volatile("xsetbv" : : "c"(0), "a"(ENABLED_STATE), "d"(0));

    msr_write(MSR_STAR, (uint64_t)(USER_DATA - 8) << 48 | (uint64_t)KERNEL_CODE << 32);
    msr_write(MSR_LSTAR, (uint64_t)syscall_entry);
    msr_write(MSR_SYSCALL_MASK, FLAGS_MASKED_ON_SYSCALL);
    msr_write(MSR_SYSENTER_CS, 0);
    msr_write(MSR_KERNEL_GS_BASE, (uint64_t)cpu);
}
