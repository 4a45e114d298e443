/* Who may change a priority; and what the scheduler costs when idle, and with many threads. */
#include <interfaces/labour.h>
#include <interfaces/sched_wait.h>

#include "../scene.h"
#include "kernel/abi/syscall.h"
#include <janus/self.h>

enum {
    SPEC_PRIORITY = 25,
    CROWD = 1000,
    YIELDS = 20,
};

static void the_spec_caps_the_priority(void)
{
    uint32_t self = janus_thread();

    CHECK(sched_get_priority(self) == SPEC_PRIORITY);
    CHECK(sched_set_priority(self, SPEC_PRIORITY + 1) == -EPERM);
    CHECK(sched_set_priority(self, 0) == -EINVAL && sched_set_priority(self, 63) == -EINVAL);
    CHECK(sched_set_priority(self, 3) == 0 && sched_get_priority(self) == 3);
    CHECK(sched_set_priority(self, SPEC_PRIORITY) == 0);
    CHECK(sched_set_deadline(self, 0) == 0 && sched_get_priority(self) == SPEC_PRIORITY);
    CHECK(sched_set_deadline(self, JANUS_FOREVER) == 0);
}

static void only_its_own_threads(void)
{
    /* The server's own priority is higher. */
    CHECK(labour_set_priority(SPEC_PRIORITY + 1) == -EPERM);
    for (uint32_t thread = 0; thread <= janus_self.ids.threads; thread++) {
        if (thread == janus_thread())
            continue;
        long expected = sched_get_priority(thread) < 0 ? -ESRCH : -EPERM;
        CHECK(sched_set_priority(thread, 1) == expected);
        CHECK(sched_set_deadline(thread, 1) == expected);
    }
}

static void nobody_awaits_a_thread_that_cannot_be(void)
{
    CHECK(sched_wait_await_lock(0, janus_self.ids.threads, 0, JANUS_FOREVER) == -ESRCH);
    CHECK(sched_wait_await_lock(0, UINT32_MAX, 0, JANUS_FOREVER) == -ESRCH);
    for (uint32_t owner = 1; owner < janus_self.ids.threads;
         owner += janus_self.ids.threads / 2 - 1)
        CHECK(sched_wait_await_lock(0, owner, sched_wait_release_lock(0), 1) == -ETIMEDOUT);
}

static long interrupts(void)
{
    return kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_INTERRUPTS);
}

static void there_is_no_tick(void)
{
    sleep_until(janus_now() + 100 * MS);
    long before = interrupts();
    work(5 * MS);
    CHECK(interrupts() == before);
    sleep_until(janus_now() + 1000 * MS);
    CHECK(interrupts() - before <= 2);
}

static void *stand_by(void *argument)
{
    uintptr_t index = (uintptr_t)argument;

    /* Half sleep, and half are ready but never get to run. */
    CHECK(sched_set_deadline(janus_thread(), 5000 * MS + index * 7919 % CROWD) == 0);
    if (index % 2)
        sleep_until(100000 * MS + index * 7919 % CROWD);
    take_priority(1);
    for (;;)
        continue;
    return NULL;
}

static uint64_t cost_of_a_block(void)
{
    uint64_t least = UINT64_MAX;

    for (int i = 0; i < YIELDS; i++) {
        uint64_t deadline = janus_now() + 50 * US;

        sleep_until(deadline);
        uint64_t late = janus_now() - deadline;
        least = late < least ? late : least;
    }
    return least;
}

int main(void)
{
    pthread_attr_t small;
    pthread_t thread;

    RUN(the_spec_caps_the_priority);
    RUN(only_its_own_threads);
    RUN(nobody_awaits_a_thread_that_cannot_be);
    RUN(there_is_no_tick);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 8192);
    for (uintptr_t count = 1; count <= CROWD; count++) {
        CHECK(pthread_create(&thread, &small, stand_by, (void *)count) == 0);
        if (count == 10 || count == 100 || count == CROWD) {
            sleep_until(janus_now() + 10 * MS);
            printf("wake-up among %lu threads: %lu instructions\n", count, cost_of_a_block());
        }
    }
    return 0;
}
