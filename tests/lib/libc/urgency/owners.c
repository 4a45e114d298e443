/* Mutexes know their owner. These run at priority MIDDLE, so a HIGH thread acts at once. */
#include <threads.h>
#include <time.h>

#include "suites.h"

static pthread_mutex_t mutex;
static pthread_cond_t condition;

static void make_mutex(int type, int robustness)
{
    pthread_mutexattr_t attributes;
    int protocol = 0;

    pthread_mutexattr_init(&attributes);
    CHECK(pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_PROTECT + 1) == EINVAL);
    CHECK(pthread_mutexattr_setprotocol(&attributes, 99) == EINVAL);
    CHECK(pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT) == 0);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutexattr_getprotocol(&attributes, &protocol);
    CHECK(protocol == PTHREAD_PRIO_INHERIT && pthread_mutex_init(&mutex, &attributes) == 0);
}

static struct timespec soon(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    now.tv_nsec += 2 * MS;
    return (struct timespec){now.tv_sec + now.tv_nsec / 1000000000, now.tv_nsec % 1000000000};
}

static void *meddle(void *unused)
{
    uint64_t earliest = in(2 * MS);
    struct timespec end = soon();

    CHECK(pthread_mutex_unlock(&mutex) == EPERM && mtx_unlock((mtx_t *)&mutex) == thrd_error);
    CHECK(pthread_cond_wait(&condition, &mutex) == EPERM);
    CHECK(pthread_mutex_trylock(&mutex) == EBUSY && mtx_trylock((mtx_t *)&mutex) == thrd_busy);
    CHECK(pthread_mutex_timedlock(&mutex, &(struct timespec){0, -1}) == EINVAL);
    CHECK(pthread_mutex_timedlock(&mutex, &(struct timespec){-1, 0}) == ETIMEDOUT);
    CHECK(pthread_mutex_timedlock(&mutex, &end) == ETIMEDOUT && janus_now() >= earliest);
    return unused;
}

static void only_the_owner_unlocks(void)
{
    for (int type = 0; type < 6; type++) {
        int depth = type / 2 == PTHREAD_MUTEX_RECURSIVE ? 3 : 1;

        make_mutex(type / 2, type % 2);
        for (int i = 0; i < depth; i++)
            CHECK(pthread_mutex_lock(&mutex) == 0);
        for (int i = 0; i < depth; i++) {
            finish(start_at(HIGH, meddle, 0));
            CHECK(pthread_mutex_unlock(&mutex) == 0);
        }
        CHECK(pthread_mutex_unlock(&mutex) == EPERM);
    }
}

static void *hold_and_end(void *unused)
{
    CHECK(pthread_mutex_lock(&mutex) == 0);
    patina_sleep_until(in(MS));
    return unused;
}

static void *try_for_a_while(void *unused)
{
    struct timespec end = soon();

    (void)unused;
    return (void *)(long)pthread_mutex_timedlock(&mutex, &end);
}

static void an_owners_end_reaches_waiters(void)
{
    make_mutex(PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_ROBUST);
    pthread_t owner = start_at(HIGH, hold_and_end, 0);

    CHECK(pthread_mutex_lock(&mutex) == EOWNERDEAD);
    finish(owner);
    pthread_t waiter = start_at(HIGH, try_for_a_while, 0);
    CHECK(pthread_mutex_unlock(&mutex) == 0 && result_of(waiter) == ENOTRECOVERABLE);
    CHECK(pthread_mutex_lock(&mutex) == ENOTRECOVERABLE);
}

/* The second pthread runs on the first one's thread. */
static void a_dead_owners_mutex_is_nobodys(void)
{
    make_mutex(PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_STALLED);
    finish(start_at(HIGH, hold_and_end, 0));
    CHECK(result_of(start_at(HIGH, try_for_a_while, 0)) == ETIMEDOUT);
}

static void unlock(void *unused)
{
    CHECK(!unused && pthread_mutex_unlock(&mutex) == 0);
}

static void *await_for_ever(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(unlock, NULL);
    CHECK(pthread_cond_wait(&condition, &mutex) == 0);
    pthread_cleanup_pop(1);
    return unused;
}

static void a_cancelled_wait_has_the_mutex_and_no_signal(void)
{
    make_mutex(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED);
    pthread_t first = start_at(HIGH, await_for_ever, 0), second = start_at(HIGH, await_for_ever, 0);

    CHECK(pthread_cancel(first) == 0 && pthread_cond_signal(&condition) == 0);
    CHECK(finish(first) == PTHREAD_CANCELED && finish(second) == NULL);
    CHECK(pthread_mutex_trylock(&mutex) == 0);
}

void run_owner_checks(void)
{
    RUN(only_the_owner_unlocks);
    RUN(an_owners_end_reaches_waiters);
    RUN(a_dead_owners_mutex_is_nobodys);
    RUN(a_cancelled_wait_has_the_mutex_and_no_signal);
}
