/* A thread on each core. They pass a baton around by wakes, and then fight over one lock. */
#include <janus/lock.h>

#include "kernel/abi/layout.h"
#include "kernel/abi/syscall.h"
#include "tests/components/sched/realtime/scene.h"

static uint32_t core_count;
static uint64_t rounds;
static _Atomic uint32_t runners[MAX_CORES];
static _Atomic uint64_t baton;
static _Atomic uint64_t cores_seen;
static struct janus_lock lock;
static volatile uint64_t guarded;
static pthread_barrier_t barrier;

static long count(enum counter counter)
{
    return kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, counter);
}

static void *run(void *argument)
{
    uint32_t core = (uintptr_t)argument;

    CHECK(janus_core() == core);
    cores_seen |= 1ULL << core;
    runners[core] = janus_thread();
    pthread_barrier_wait(&barrier);
    for (uint64_t round = 0; round < rounds; round++) {
        while (baton != round * core_count + core)
            sched_block(JANUS_FOREVER);
        baton++;
        CHECK(sched_wake(runners[(core + 1) % core_count]) == 0);
    }
    for (uint64_t round = 0; round < rounds; round++) {
        janus_lock(&lock);
        uint64_t before = guarded;
        sched_yield_now();
        guarded = before + 1;
        janus_unlock(&lock);
    }
    pthread_barrier_wait(&barrier);

    /* A core that polled instead of halting would have entered the kernel many times. */
    long entries = count(COUNTER_SYSTEM_CALLS);
    sleep_until(janus_now() + 200 * MS);
    CHECK(count(COUNTER_SYSTEM_CALLS) - entries < 40 + 10 * core_count);
    return NULL;
}

int main(void)
{
    pthread_t threads[MAX_CORES];

    core_count = __builtin_popcountll(janus_cores());
    rounds = number("passes") / core_count;
    CHECK(janus_create_threads_on(core_count) == -EINVAL);
    CHECK(pthread_barrier_init(&barrier, NULL, core_count) == 0);
    for (uintptr_t core = 0; core < core_count; core++) {
        CHECK(janus_create_threads_on(core) == 0);
        threads[core] = spawn(run, (void *)core);
    }
    for (uint32_t core = 0; core < core_count; core++)
        pthread_join(threads[core], NULL);
    printf("cores=%d passes=%lu counted=%lu\n", __builtin_popcountll(cores_seen), baton, guarded);
    return 0;
}
