/* A thread's CPU state. */
#pragma once

#include "gates/convention.h"
#include "kernel/abi/registers.h"
#include "kernel/x86/cpu.h"

/* As xsave lays out x87, SSE and AVX state; fxsave uses the first 512 bytes. */
struct vector_state {
    uint16_t x87_control;
    uint8_t x87_status[22];
    uint32_t mxcsr;
    uint8_t rest[804];
} __attribute__((aligned(64)));

struct context {
    struct vector_state vectors;
    struct registers registers;
    uint64_t fs_base;
};

enum {
    FRESH_FLAGS = 0x202, /* interrupts on, and nothing else */
};

static inline bool registers_from_user(const struct registers *registers)
{
    return registers->cs != KERNEL_CODE;
}

/* Continues at `ip` with nothing left of the other side but rdi, rsi, r8 and r9. */
static inline void registers_cross(struct registers *registers, uint64_t ip, uint64_t sp)
{
    static const uint32_t mxcsr = DEFAULT_MXCSR;

    registers->rax = registers->rbx = registers->rdx = registers->rbp = registers->r10 = 0;
    registers->r12 = registers->r13 = registers->r14 = registers->r15 = 0;
    registers->vector = BY_SYSRET;
    registers->rip = ip;
    registers->rsp = sp;
    registers->rflags = FRESH_FLAGS;

    __asm__ volatile("ldmxcsr %0" : : "m"(mxcsr));
    if (machine_has(MACHINE_HAS_AVX))
        __asm__ volatile("vzeroall");
    else
        __asm__ volatile(".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
                         "xorps %xmm\\n, %xmm\\n\n"
                         ".endr");
}

/* The same with nothing left at all. */
static inline void registers_reset(struct registers *registers, uint64_t ip, uint64_t sp)
{
    registers_cross(registers, ip, sp);
    registers->rdi = registers->rsi = registers->r8 = registers->r9 = 0;
}

/* Continues at `ip` with every register kept, rcx and r11 too. */
static inline void registers_divert(struct registers *registers, uint64_t ip)
{
    registers->vector = 0;
    registers->rip = ip;
}

/* `context` must be zeroed. */
void context_init(struct context *context, uint64_t ip, uint64_t sp);

/* Also wipes the vector state and the FS base, so that the next thread finds neither. */
void context_save(struct context *context, const struct registers *registers);
void context_load(const struct context *context, struct registers *registers);
void context_wipe(void);

/* The first exit to user mode. */
_Noreturn void context_enter(const struct registers *registers);
