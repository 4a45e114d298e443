/*
 * Patina's mutex and semaphore. Contended, as in the paper: a thread takes the lock, wakes one of
 * higher priority, and releases it. The operation is that contender's taking and releasing, and so
 * holds the switch to the holder, the holder's release, and the switch back.
 */
#include <interfaces/sched.h>
#include <patina.h>

#include "bench/component.h"

#define INLINE static inline __attribute__((always_inline))

static patina_handle mutex, semaphore;
static volatile uint32_t contender;
static volatile bool is_held;

INLINE long take(bool is_mutex)
{
    return is_mutex ? patina_mutex_lock(mutex, JANUS_FOREVER)
                    : patina_semaphore_take(semaphore, JANUS_FOREVER);
}

INLINE long release(bool is_mutex)
{
    return is_mutex ? patina_mutex_unlock(mutex) : patina_semaphore_give(semaphore);
}

INLINE void measure_once(bool is_mutex)
{
    uint64_t start = meter_start();
    long taken = take(is_mutex);
    long released = release(is_mutex);

    meter_stop(start);
    must(taken);
    must(released);
}

INLINE void *contend(bool is_mutex)
{
    contender = janus_thread();
    while (meter_wants_more()) {
        while (!is_held)
            must(sched_block(JANUS_FOREVER));
        measure_once(is_mutex);
        meter_check(!is_held, "the contender did not wait for the holder");
    }
    return NULL;
}

static void *contend_for_mutex(void *unused)
{
    (void)unused;
    return contend(true);
}

static void *contend_for_semaphore(void *unused)
{
    (void)unused;
    return contend(false);
}

INLINE void measure_contended(const char *name, bool is_mutex)
{
    meter_begin(name);
    contender = 0;
    run_at(HIGHER_PRIORITY);
    pthread_t thread = start_thread(is_mutex ? contend_for_mutex : contend_for_semaphore);
    run_at(USUAL_PRIORITY);
    meter_check(contender, "the contender did not run first");
    while (meter_wants_more()) {
        uint32_t rounds = meter.rounds;

        must(take(is_mutex));
        is_held = true;
        sched_wake(contender);
        is_held = false;
        must(release(is_mutex));
        meter_check(meter.rounds == rounds + 1, "the contender did not run at once");
    }
    must(-pthread_join(thread, NULL));
    meter_report();
}

INLINE void measure_uncontended(const char *name, bool is_mutex)
{
    for (meter_begin(name); meter_wants_more();)
        measure_once(is_mutex);
    meter_report();
}

int main(void)
{
    mutex = must(patina_mutex_create());
    semaphore = must(patina_semaphore_create(1, 1));
    measure_contended("mutex", true);
    measure_contended("semaphore", false);
    measure_uncontended("mutex-uncontended", true);
    measure_uncontended("semaphore-uncontended", false);
    return 0;
}
