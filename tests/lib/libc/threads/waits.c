#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "crowd.h"

enum {
    ROUNDS = 50,
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct timespec after(clockid_t clock, long nanoseconds)
{
    struct timespec time;

    clock_gettime(clock, &time);
    nanoseconds += time.tv_nsec;
    return (struct timespec){time.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

static bool has_come(clockid_t clock, struct timespec time)
{
    struct timespec now = after(clock, 0);

    return now.tv_sec > time.tv_sec || (now.tv_sec == time.tv_sec && now.tv_nsec >= time.tv_nsec);
}

static void *take_turns(void *changed)
{
    static atomic_int seats, turn;

    pthread_mutex_lock(&mutex);
    int seat = seats++;
    for (int round = 0; round < ROUNDS; round++) {
        while (turn % CROWD != seat)
            CHECK(pthread_cond_wait(changed, &mutex) == 0);
        CHECK(turn++ == round * CROWD + seat);
        pthread_cond_broadcast(changed);
    }
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void condition_variables(void)
{
    static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

    run_crowd(take_turns, &changed);
}

static void timed_waits(void)
{
    for (clockid_t clock = CLOCK_REALTIME; clock <= CLOCK_MONOTONIC; clock++) {
        struct timespec end = after(clock, 3000000);
        pthread_condattr_t attributes;
        pthread_cond_t never;

        pthread_condattr_init(&attributes);
        pthread_condattr_setclock(&attributes, clock);
        pthread_cond_init(&never, &attributes);
        pthread_mutex_lock(&mutex);
        CHECK(pthread_cond_timedwait(&never, &mutex, &end) == ETIMEDOUT && has_come(clock, end));
        pthread_mutex_unlock(&mutex);
    }
}

static sem_t tokens;
static atomic_int to_take = CROWD * ROUNDS;

static void *take_impatiently(void *unused)
{
    for (long patience = 0; to_take > 0; patience = (patience + 7919) % 200000) {
        struct timespec end = after(CLOCK_REALTIME, patience);

        if (sem_timedwait(&tokens, &end) == 0)
            to_take--;
        else
            CHECK(errno == ETIMEDOUT && has_come(CLOCK_REALTIME, end));
    }
    return unused;
}

static void *give_slowly(void *unused)
{
    for (long token = 0; token < (long)CROWD * ROUNDS; token++) {
        CHECK(sem_post(&tokens) == 0);
        nanosleep(&(struct timespec){0, token * 997}, NULL);
    }
    return unused;
}

static void timeouts_race_with_wakes(void)
{
    sem_init(&tokens, 0, 0);
    pthread_t giver = start(give_slowly, NULL);

    run_crowd(take_impatiently, NULL);
    finish(giver);
    CHECK(to_take == 0);
    CHECK_FAILS(sem_trywait(&tokens), EAGAIN);
}

static atomic_int arrivals, leaders;

static void *meet(void *barrier)
{
    for (int round = 1; round <= ROUNDS; round++) {
        arrivals++;
        leaders += pthread_barrier_wait(barrier) != 0;
        CHECK(arrivals >= round * CROWD);
    }
    return NULL;
}

static void barriers(void)
{
    pthread_barrier_t barrier;

    pthread_barrier_init(&barrier, NULL, CROWD);
    run_crowd(meet, &barrier);
    CHECK(leaders == ROUNDS);
}

void run_wait_checks(void)
{
    RUN(condition_variables);
    RUN(timed_waits);
    RUN(timeouts_race_with_wakes);
    RUN(barriers);
}
