/* A thread's general registers, as the kernel keeps them and as an upcall shows them. */
#pragma once

#include <stdint.h>

/* In the order of the kernel's entry.asm. */
struct registers {
    uint64_t r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx, rax;
    uint64_t vector, error;
    uint64_t rip, cs, rflags, rsp, ss;
};
