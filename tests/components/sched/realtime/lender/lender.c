/* Waits for threads that hold no lock of its own, and for its own in a circle. */
#include <interfaces/sched_wait.h>

#include "../scene.h"

enum {
    RING = 24,
};

static _Atomic uint32_t ring[RING];

static uint64_t rank_of(uint32_t thread)
{
    uint64_t rank = 0, changes = 0;

    CHECK(sched_wait_rank(thread, &rank, &changes) == 0);
    return rank;
}

static void *await(void *argument)
{
    uint32_t owner = (uintptr_t)argument;

    for (long seen = 0; seen >= 0;)
        seen = sched_wait_await_lock((uintptr_t)&seen, owner, seen, JANUS_FOREVER);
    return NULL;
}

static void a_stranger_inherits_nothing(void)
{
    uint32_t stranger = 1;

    sleep_until(janus_now() + 100 * MS);
    while (sched_get_priority(stranger) != 2)
        CHECK(++stranger < 4096);
    uint64_t before = rank_of(stranger);
    spawn(await, (void *)(uintptr_t)stranger);
    sleep_until(janus_now() + 20 * MS);
    CHECK(rank_of(stranger) == before);
}

static void *join_ring(void *argument)
{
    uintptr_t place = (uintptr_t)argument;

    take_priority(10);
    ring[place] = janus_thread();
    while (!ring[(place + 1) % RING])
        sleep_until(janus_now() + MS);
    return await((void *)(uintptr_t)ring[(place + 1) % RING]);
}

/* A change and its undoing, some steps apart, must not chase each other around it for ever. */
static void a_deadlock_comes_to_rest(void)
{
    for (uintptr_t place = 0; place < RING; place++) {
        janus_create_threads_on(place % 2);
        spawn(join_ring, (void *)place);
    }
    sleep_until(janus_now() + 100 * MS);
    uint64_t before = rank_of(ring[4]);
    CHECK(sched_set_deadline(ring[0], 1) == 0);
    while (rank_of(ring[4]) == before)
        sleep_until(janus_now() + 3 * US);
    CHECK(sched_set_deadline(ring[0], JANUS_FOREVER) == 0);
    sleep_until(janus_now() + 20 * MS);
    uint64_t settled = rank_of(ring[4]);
    for (int look = 0; look < 1000; look++) {
        sleep_until(janus_now() + 3 * US);
        CHECK(rank_of(ring[4]) == settled);
    }
}

int main(void)
{
    RUN(a_stranger_inherits_nothing);
    RUN(a_deadlock_comes_to_rest);
    return 0;
}
