/*
 * Counts kernel entries and time stamp counter ticks over many calls and yields. Under
 * `-icount shift=0` a tick is one instruction. The figures include the loops around the operations.
 */
#include <interfaces/null.h>
#include <interfaces/sched.h>
#include <pthread.h>
#include <stdio.h>

#include "kernel/abi/layout.h"
#include "kernel/abi/syscall.h"

enum {
    OPERATIONS = 10000,
};

static volatile uint64_t partner_turns;

static void read_counters(long *values)
{
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        values[counter] = kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, counter);
}

static void measure(const char *name, uint64_t (*work)(void))
{
    long before[COUNTER_COUNT];
    long after[COUNTER_COUNT];

    work();
    read_counters(before);
    uint64_t start = __builtin_ia32_rdtsc();
    uint64_t done = work();
    uint64_t ticks = __builtin_ia32_rdtsc() - start;
    read_counters(after);
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        after[counter] -= before[counter];
    printf("%s: done=%lu ticks=%lu entries=%ld calls=%ld returns=%ld dispatches=%ld "
           "interrupts=%ld\n",
           name, done, ticks, after[COUNTER_SYSTEM_CALLS] - COUNTER_COUNT, after[COUNTER_CALLS],
           after[COUNTER_RETURNS], after[COUNTER_DISPATCHES], after[COUNTER_INTERRUPTS]);
}

static __attribute__((noinline)) uint64_t call_often(void)
{
    int left = OPERATIONS;

    while (left && null_nothing() == 0)
        left--;
    return OPERATIONS - left;
}

/* One operation is a yield to the partner and its yield back. */
static __attribute__((noinline)) uint64_t yield_often(void)
{
    uint64_t first_turn = partner_turns;

    for (int left = OPERATIONS; left; left--)
        sched_yield_now();
    return partner_turns - first_turn;
}

static void *partner(void *unused)
{
    do
        partner_turns++;
    while (sched_yield_now() == 0);
    return unused;
}

int main(void)
{
    uint64_t served = 0;
    pthread_t thread;

    measure("call", call_often);
    null_count(&served);
    printf("served: %lu\n", served);
    if (pthread_create(&thread, NULL, partner, NULL))
        return 1;
    measure("yield", yield_often);
    return 0;
}
