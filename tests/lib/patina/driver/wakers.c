/*
 * A low thread signals a high one, and a middle thread preempts it at each point of doing so in
 * turn, to signal as well. The high thread must then run at once, whatever the low one left half
 * done.
 */
#include <semaphore.h>

#include "driver.h"

enum {
    LOW = 10,
    HIGH = 35,
    OFFSETS = 200,
    STEP = 5, /* nanoseconds, which icount makes instructions */
};

static enum way {
    BY_SEMAPHORE,
    BY_POSIX_SEMAPHORE,
    BY_CHANNEL,
} way;

static patina_handle semaphore, inward, outward, go, done;
static sem_t posix_semaphore;
static _Atomic uint64_t moment;
static atomic_long taken;

static void give(void)
{
    if (way == BY_POSIX_SEMAPHORE)
        CHECK(sem_post(&posix_semaphore) == 0);
    else
        must(way == BY_CHANNEL ? send_number(outward, 0, NO_WAIT)
                               : patina_semaphore_give(semaphore));
}

static void *take_all(void *unused)
{
    for (taken = 0; taken < 2L * OFFSETS; taken++) {
        if (way == BY_POSIX_SEMAPHORE)
            CHECK(sem_wait(&posix_semaphore) == 0);
        else
            must(way == BY_CHANNEL ? receive_number(inward, FOREVER)
                                   : patina_semaphore_take(semaphore, FOREVER));
    }
    return unused;
}

static void *give_on_time(void *unused)
{
    for (int i = 0; i < OFFSETS; i++) {
        must(patina_semaphore_take(go, FOREVER));
        while (janus_now() < moment)
            continue;
        give();
        must(patina_semaphore_give(done));
    }
    return unused;
}

static void a_preempted_waker_holds_nobody_up(void)
{
    semaphore = must(patina_semaphore_create(0, 2));
    go = must(patina_semaphore_create(0, 1));
    done = must(patina_semaphore_create(0, 1));
    inward = must(patina_channel_from("driver", PORT, sizeof(long), 2));
    outward = must(patina_channel_to("driver", PORT, NO_WAIT));
    for (way = BY_SEMAPHORE; way <= BY_CHANNEL; way++) {
        pthread_t high = start_at(HIGH, take_all, 0), low = start_at(LOW, give_on_time, 0);

        for (long i = 0; i < OFFSETS; i++) {
            moment = in(10 * PATINA_MICROSECOND);
            must(patina_semaphore_give(go));
            patina_sleep_until(moment + (i - OFFSETS / 2) * STEP);
            give();
            CHECK(taken > 2 * i);
            must(patina_semaphore_take(done, FOREVER));
        }
        finish(high);
        finish(low);
    }
    CHECK(patina_close(inward) == 0 && patina_close(outward) == 0);
}

void run_waker_checks(void)
{
    RUN(a_preempted_waker_holds_nobody_up);
}
