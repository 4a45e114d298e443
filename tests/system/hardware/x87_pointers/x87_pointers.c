/* A preempted thread looks for the addresses that another thread has left in the x87 unit. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "tests/lib/libc/check.h"

struct environment {
    uint32_t control, status, tags;
    uint32_t instruction, opcode_and_selector, operand, operand_selector;
};

static atomic_bool has_computed;

static struct environment read_environment(void)
{
    struct environment environment;

    __asm__ volatile("fnstenv %0" : "=m"(environment));
    return environment;
}

static _Noreturn void *compute(void *unused)
{
    static const int secret = 7;

    (void)unused;
    __asm__ volatile("fildl %0; fstp %%st(0)" : : "m"(secret));
    CHECK(read_environment().instruction != 0);
    for (;;)
        has_computed = true;
}

int main(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, compute, NULL) == 0);
    /* Each thread only spins from here on, so the kernel makes the switches. */
    has_computed = false;
    while (!has_computed)
        continue;
    struct environment found = read_environment();
    printf("instruction %x, operand %x\n", found.instruction, found.operand);
    return 0;
}
