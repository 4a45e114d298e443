/* Threads of mixed priorities on four cores take nested locks in every way, by a fixed seed. */
#include <interfaces/sched_wait.h>
#include <janus/lock.h>
#include <patina.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>

#include "../scene.h"

enum {
    THREADS = 16,
    /* Enough at once for the scheduler's tree of them to branch. */
    LOCKS = 18,
};

enum kind {
    PATINA_MUTEX,
    MUTEX,
    INTERNAL,
    RWLOCK,
    PATINA_SEMAPHORE,
    SEMAPHORE,
    KINDS
};

static struct lock {
    patina_handle handle;
    pthread_mutex_t mutex;
    struct janus_lock internal;
    pthread_rwlock_t rwlock;
    sem_t semaphore;
    atomic_int writers, readers;
} locks[LOCKS];

static _Atomic uint32_t ids[THREADS];
static atomic_int timeouts;

/* A `patience` of 0 is for ever. */
static bool take(int index, bool reads, uint64_t patience)
{
    struct lock *lock = &locks[index];
    uint64_t deadline = patience ? janus_now() + patience : JANUS_FOREVER;
    struct timespec date, *end = patience ? &date : NULL;

    clock_gettime(CLOCK_REALTIME, &date);
    date.tv_sec += (time_t)((date.tv_nsec + patience) / (1000 * MS));
    date.tv_nsec = (long)((date.tv_nsec + patience) % (1000 * MS));
    switch (index % KINDS) {
    case PATINA_MUTEX:
        return !patina_mutex_lock(lock->handle, patience == 1 ? PATINA_NO_WAIT : deadline);
    case MUTEX:
        return !(patience == 1 ? pthread_mutex_trylock(&lock->mutex)
                               : pthread_mutex_timedlock(&lock->mutex, end));
    case INTERNAL:
        return !janus_lock_until(&lock->internal, deadline);
    case RWLOCK:
        return !(reads ? pthread_rwlock_timedrdlock : pthread_rwlock_timedwrlock)(&lock->rwlock,
                                                                                  end);
    case PATINA_SEMAPHORE:
        return !patina_semaphore_take(lock->handle, deadline);
    default:
        return !sem_timedwait(&lock->semaphore, end);
    }
}

static long let_go(int index)
{
    struct lock *lock = &locks[index];

    switch (index % KINDS) {
    case PATINA_MUTEX:
        return patina_mutex_unlock(lock->handle);
    case MUTEX:
        return pthread_mutex_unlock(&lock->mutex);
    case INTERNAL:
        janus_unlock(&lock->internal);
        return 0;
    case RWLOCK:
        return pthread_rwlock_unlock(&lock->rwlock);
    case PATINA_SEMAPHORE:
        return patina_semaphore_give(lock->handle);
    default:
        return sem_post(&lock->semaphore);
    }
}

static void dawdle(unsigned *seed)
{
    uint32_t other = ids[rand_r(seed) % THREADS];
    int choice = rand_r(seed) % 12;

    if (choice == 0)
        sleep_until(janus_now() + 30 * US);
    else if (choice == 1)
        sched_yield_now();
    else if (choice == 2 && other)
        CHECK(sched_set_priority(other, 5 + rand_r(seed) % 3) == 0);
    else if (choice == 3 && other)
        CHECK(sched_wait_nudge(other) >= 0);
}

/* NOLINTNEXTLINE(misc-no-recursion): locks nest, always upwards. */
static void hold(int index, unsigned *seed)
{
    static const uint64_t patiences[] = {0, 0, 0, 1, 20 * US, 300 * US};
    uint64_t patience = patiences[rand_r(seed) % 6];
    bool reads = index % KINDS == RWLOCK && rand_r(seed) % 2;
    struct lock *lock = &locks[index];
    atomic_int *holders = reads ? &lock->readers : &lock->writers;

    if (!take(index, reads, patience)) {
        CHECK(patience);
        timeouts++;
        return;
    }
    ++*holders;
    dawdle(seed);
    int inner = index + 1 + rand_r(seed) % LOCKS;
    if (inner < LOCKS)
        hold(inner, seed);
    CHECK(reads ? lock->writers == 0 : lock->writers == 1 && lock->readers == 0);
    --*holders;
    CHECK(let_go(index) == 0);
}

static void *jostle(void *argument)
{
    unsigned seed = (uintptr_t)argument;

    ids[seed] = janus_thread();
    for (uint64_t round = 0; round < number("rounds"); round++)
        hold(rand_r(&seed) % (round % 512 < 256 ? LOCKS : KINDS), &seed);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];

    for (int i = 0; i < LOCKS; i++) {
        locks[i].handle = i % KINDS ? patina_semaphore_create(1, 1) : patina_mutex_create();
        CHECK(sem_init(&locks[i].semaphore, 0, 1) == 0);
    }
    for (uintptr_t i = 0; i < THREADS; i++) {
        CHECK(janus_create_threads_on(i % 4) == 0);
        threads[i] = spawn(jostle, (void *)i);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    /* None is left locked, or kept for a waiter that has gone; and nothing stays on loan. */
    for (int i = 0; i < LOCKS; i++)
        CHECK(take(i, false, 1) && let_go(i) == 0);
    for (int i = 0; i < THREADS; i++) {
        uint64_t rank = 0, changes = 0;

        CHECK(sched_set_priority(ids[i], 1) == 0);
        while (sched_wait_rank(ids[i], &rank, &changes) == 0 && 63 - (rank >> 58) != 1)
            sleep_until(janus_now() + MS);
    }
    printf("timeouts=%d\n", timeouts);
    return 0;
}
