/* One function for each way to crash. None returns. */
#include <alloca.h>
#include <assert.h>
#include <signal.h>
#include <stdlib.h>

#include "kernel/abi/layout.h"
#include "puppet.h"

/* NOLINTBEGIN(clang-diagnostic-unknown-attributes,bugprone-macro-parentheses): GCC and asm. */
#define FUNCTION static __attribute__((noipa)) long
/* Makes the compiler build the value, and keeps the call before it from becoming a jump. */
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")
#define BY_RUNNING(name, instructions)                                                             \
    FUNCTION name(void)                                                                            \
    {                                                                                              \
        __asm__ volatile(instructions : : : "rax", "memory");                                      \
        return 0;                                                                                  \
    }
#define BY_EVALUATING(name, expression)                                                            \
    FUNCTION name(void)                                                                            \
    {                                                                                              \
        USE(expression);                                                                           \
        return 0;                                                                                  \
    }
#define BY_DECLARING(name, bytes)                                                                  \
    FUNCTION name(void)                                                                            \
    {                                                                                              \
        char array[bytes];                                                                         \
        array[0] = 1;                                                                              \
        USE(array);                                                                                \
        return 0;                                                                                  \
    }

static volatile long zero;
static unsigned char return_instruction[] = {0xc3};

FUNCTION leaf(void)
{
    return *(volatile long *)zero;
}

static long (*volatile leaf_pointer)(void) = leaf;

BY_EVALUATING(read_null, *(volatile long *)zero)
BY_EVALUATING(write_null, *(volatile long *)(zero + 8) = 1)
BY_EVALUATING(read_unmapped, *(volatile char *)((uintptr_t)&zero + (1UL << 30)))
BY_EVALUATING(write_code, *(volatile char *)leaf_pointer = 0)
BY_EVALUATING(read_kernel, *(volatile long *)(zero - 4096))
BY_EVALUATING(run_data, ((long (*)(void))return_instruction)())
BY_EVALUATING(call_null, ((long (*)(void))zero)())
BY_EVALUATING(divide_by_zero, (zero + 7) / zero)
BY_EVALUATING(call_abort, (abort(), 0))
BY_EVALUATING(fail_assertion, (assert(zero), 0))
BY_EVALUATING(raise_signal, raise(SIGSEGV))
BY_EVALUATING(call_leaf, leaf())
BY_EVALUATING(call_leaf_by_pointer, leaf_pointer())
BY_EVALUATING(huge_alloca, alloca(zero + (1UL << 40)))

BY_RUNNING(single_step, "pushfq; orl $0x100, (%%rsp); popfq; nop; nop")
BY_RUNNING(break_point, "int3; nop")
BY_RUNNING(invalid_instruction, "ud2")
BY_RUNNING(halt_cpu, "hlt")
BY_RUNNING(write_port, "out %%al, $0x80")
BY_RUNNING(raise_interrupt, "int $0x20")
BY_RUNNING(load_bad_segment, "mov $0x1233, %%eax; mov %%eax, %%ds")
BY_RUNNING(read_non_canonical, "movabs 0x4000000000000000, %%rax")
BY_RUNNING(push_non_canonical, "bts $62, %%rsp; push %%rax")
BY_RUNNING(x87_exception, "push $0x37b; fldcw (%%rsp); pop %%rax; fld1; fldz; fdivrp; fwait")

BY_DECLARING(frame_beyond_the_guard, STACK_STRIDE + 4096)
BY_DECLARING(frame_beyond_the_component, 1UL << KEY_SHIFT)
BY_DECLARING(negative_array_length, zero - (1 << 20))

FUNCTION recurse(void)
{
    USE(zero ? 0 : recurse());
    return 0;
}

FUNCTION recurse_in_large_frames(void)
{
    char array[3 * 4096 + 100];

    USE(array);
    USE(zero ? 0 : recurse_in_large_frames());
    return 0;
}

#define AS_POINTER(name) name,
static long (*const crashes[])(void) = {CRASHES(AS_POINTER)};

__attribute__((noipa)) long crash(enum crash which)
{
    USE(crashes[which]());
    return 0;
}

long crash_in_frame(uint64_t frame)
{
    __asm__ volatile("mov %0, %%rbp; push $0; ud2" : : "r"(frame));
    return 0;
}
/* NOLINTEND(clang-diagnostic-unknown-attributes,bugprone-macro-parentheses) */
