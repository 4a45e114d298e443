/* Contended locks, with glibc's futexes. Without SCHED_FIFO a round may go another way, and is
 * then discarded. */
#include <pthread.h>
#include <semaphore.h>

#include "bench/harness/linux/linux.h"
#include "bench/meter.h"

/* Unlike Patina's, this mutex does not inherit priority: it is Linux's cheapest. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t semaphore, activation;
static volatile bool is_held;

static inline int take(bool is_mutex)
{
    return is_mutex ? pthread_mutex_lock(&mutex) : sem_wait(&semaphore);
}

static inline int release(bool is_mutex)
{
    return is_mutex ? pthread_mutex_unlock(&mutex) : sem_post(&semaphore);
}

static void *contend(void *is_mutex)
{
    while (meter_wants_more()) {
        must(sem_wait(&activation), "sem_wait");
        if (!is_held) {
            meter_discard();
            continue;
        }
        uint64_t start = meter_start();
        int taken = take(is_mutex);
        int released = release(is_mutex);
        uint64_t ticks = meter_now() - start;

        /* Before the turn can end: after that, either thread may be the first to go on. */
        meter_check(!taken && !released && !is_held, "the contender did not wait for the holder");
        meter_record(ticks);
    }
    return NULL;
}

void measure_lock(const char *name, bool is_mutex)
{
    must(sem_init(&semaphore, 0, 1), "sem_init");
    must(sem_init(&activation, 0, 0), "sem_init");
    meter_begin(name);
    run_at(HIGH);
    pthread_t contender = start_thread(contend, is_mutex ? &mutex : NULL);
    run_at(LOW);
    while (meter_wants_more()) {
        take(is_mutex);
        is_held = true;
        sem_post(&activation);
        is_held = false;
        release(is_mutex);
    }
    pthread_join(contender, NULL);
    meter_report();
}
