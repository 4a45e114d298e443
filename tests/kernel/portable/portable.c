/* Uses what the kernel does differently on older CPUs: the FS base, and saving vector state. */
#include <interfaces/adder.h>
#include <janus/self.h>
#include <pthread.h>

#include "kernel/abi/syscall.h"
#include "tests/lib/libc/check.h"

enum {
    ROUNDS = 100,
    STEPS = 20000, /* several time slices */
};

static _Thread_local volatile uint64_t own_step;

static void *work(void *step)
{
    uint64_t total = 0;

    own_step = (uint64_t)step;
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        double sum = 0;

        for (int i = 0; i < STEPS; i++)
            sum += (double)own_step;
        CHECK(adder_add((uint64_t)sum, &total) == 0 && total == round * STEPS * (uint64_t)step);
    }
    return NULL;
}

int main(void)
{
    pthread_t other;

    CHECK(pthread_create(&other, NULL, work, (void *)3) == 0);
    work((void *)5);
    CHECK(pthread_join(other, NULL) == 0);
    long interrupts = kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_INTERRUPTS);
    long calls = kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_CALLS);
    for (int i = 0; i < ROUNDS; i++)
        CHECK(adder_add(0, &(uint64_t){0}) == 0);
    calls = kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_CALLS) - calls;

    CHECK(interrupts > ROUNDS);
    printf("%ld of %d calls went through the kernel\n", calls, ROUNDS);
    return 0;
}
