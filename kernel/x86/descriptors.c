#include "kernel/x86/descriptors.h"

#include "kernel/abi/fault.h"

_Static_assert(sizeof(struct task_state) == 104, "the size that the CPU expects");

enum {
    PRESENT_TASK_STATE = 0x89,
    PRESENT_INTERRUPT_GATE = 0x8e,
    OPEN_TO_USER = 3 << 5,
};

struct interrupt_descriptor {
    uint16_t offset_low;
    uint16_t selector;
    uint8_t emergency_stack;
    uint8_t type;
    uint16_t offset_middle;
    uint64_t offset_high;
};

struct table_pointer {
    uint16_t limit;
    const void *base;
} __attribute__((packed));

extern const char vector_stubs[];

static struct interrupt_descriptor interrupts[VECTOR_COUNT];

/* These can arrive while rsp is still, or already, the user's. */
static const uint8_t emergency_stacks[VECTOR_COUNT] = {
    [VECTOR_DEBUG] = 1, [VECTOR_NMI] = 2, [VECTOR_DOUBLE_FAULT] = 3, [VECTOR_MACHINE_CHECK] = 4};

static void load_interrupts(bool has_emergency_stacks)
{
    struct table_pointer pointer = {sizeof interrupts - 1, interrupts};

    for (uint64_t vector = 0; vector < VECTOR_COUNT; vector++) {
        uint64_t stub = (uint64_t)vector_stubs + vector * VECTOR_STUB_BYTES;

        interrupts[vector] = (struct interrupt_descriptor){
            .offset_low = stub,
            .selector = KERNEL_CODE,
            .emergency_stack = has_emergency_stacks ? emergency_stacks[vector] : 0,
            .type = PRESENT_INTERRUPT_GATE | (vector == FAULT_BREAKPOINT ? OPEN_TO_USER : 0),
            .offset_middle = stub >> 16,
            .offset_high = stub >> 32,
        };
    }
    __asm__ volatile("lidt %0" : : "m"(pointer) : "memory");
}

void descriptors_load_early(void)
{
    /* start.asm's is named by an address that only the boot page table has. */
    static const uint64_t descriptors[] = {[KERNEL_CODE / 8] = KERNEL_CODE_DESCRIPTOR};
    struct table_pointer pointer = {sizeof descriptors - 1, descriptors};

    __asm__ volatile("lgdt %0" : : "m"(pointer) : "memory");
    load_interrupts(false);
}

void descriptors_load(struct cpu *cpu)
{
    uint64_t task = (uint64_t)&cpu->task_state;
    struct table_pointer pointer = {sizeof cpu->descriptors - 1, cpu->descriptors};

    /* A bitmap beyond the limit closes every port to user mode. */
    cpu->task_state.port_bitmap = sizeof cpu->task_state;
    cpu->descriptors[KERNEL_CODE / 8] = KERNEL_CODE_DESCRIPTOR;
    cpu->descriptors[KERNEL_DATA / 8] = KERNEL_DATA_DESCRIPTOR;
    cpu->descriptors[USER_DATA / 8] = USER_DATA_DESCRIPTOR;
    cpu->descriptors[USER_CODE / 8] = USER_CODE_DESCRIPTOR;
    cpu->descriptors[TASK_STATE / 8] = (sizeof cpu->task_state - 1) | (task & 0xffffff) << 16 |
                                       (uint64_t)PRESENT_TASK_STATE << 40 |
                                       (task >> 24 & 0xff) << 56;
    cpu->descriptors[TASK_STATE / 8 + 1] = task >> 32;

    /* With no local table, every segment that user mode can load has base 0. */
    __asm__ volatile("lgdt %0; ltr %w1; lldt %w2"
                     :
                     : "m"(pointer), "r"(TASK_STATE), "r"(0)
                     : "memory");
    load_interrupts(true);
}
