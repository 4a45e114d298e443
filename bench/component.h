/* What the benchmark components share. One file of each includes it. */
#pragma once

#include <janus.h>
#include <pthread.h>

#include "bench/meter.h"
#include "kernel/abi/layout.h"
#include "kernel/abi/syscall.h"

enum {
    USUAL_PRIORITY = 20,
    HIGHER_PRIORITY = 30,
};

/* It needs grants = ["counters"]. */
long meter_kernel_entries(void)
{
    long calls = kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_SYSTEM_CALLS);
    long interrupts = kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_INTERRUPTS);
    long faults = kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_FAULTS);

    return calls < 0 ? calls : calls + interrupts + faults;
}

/* The kernel refuses it. The native runner answers it instead, if there is a referee. */
long meter_pass_turn(struct turn turn)
{
    return kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, TURN_COUNTER, turn.sum_of_kept, turn.p99,
                       turn.max);
}

static inline long must(long status)
{
    meter_check(status >= 0, janus_strerror(status));
    return status;
}

static inline const char *param(const char *name, const char *otherwise)
{
    const char *value = getenv(name);

    return value ? value : otherwise;
}

/* Threads made afterwards have that priority too. */
static inline void run_at(int priority)
{
    must(-pthread_setschedprio(pthread_self(), priority));
}

static inline pthread_t start_thread(void *(*function)(void *))
{
    pthread_t thread;

    must(-pthread_create(&thread, NULL, function, NULL));
    return thread;
}
