/* Yields and contended locks, as in bench/yield and bench/locks, with glibc's futex locks.
 * Without SCHED_FIFO a round may go another way, and is then discarded. */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <unistd.h>

#include "bench/linux/linux.h"
#include "bench/meter.h"

static volatile uint32_t partner_turns;
/* Unlike Patina's, this mutex does not inherit priority: it is Linux's cheapest. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t semaphore, activation;
static volatile bool is_held;

static pthread_t start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;

    meter_check(pthread_create(&thread, NULL, function, argument) == 0, "cannot start a thread");
    return thread;
}

static void *partner(void *unused)
{
    do
        partner_turns++;
    while (sched_yield() == 0);
    return unused;
}

void measure_yield(void)
{
    run_at(HIGH);
    start_thread(partner, NULL);
    for (meter_begin("yield"); meter_wants_more();) {
        uint32_t turns = partner_turns;
        uint64_t start = meter_start();

        sched_yield();
        uint64_t ticks = meter_now() - start;
        if (partner_turns == turns + 1)
            meter_record(ticks);
        else
            meter_discard();
    }
    meter_report();
}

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

/* The least that a system call costs on this machine. */
void measure_getppid(void)
{
    for (meter_begin("getppid"); meter_wants_more();) {
        uint64_t start = meter_start();
        pid_t parent = getppid();

        meter_stop(start);
        meter_check(parent > 0, "there is no parent");
    }
    meter_report();
}
