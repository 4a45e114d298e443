/* Each holder yields in the middle of its update, so a lock that does not exclude loses counts. */
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "crowd.h"

enum {
    ROUNDS = 50,
};

static volatile int total;

static void add_slowly(void)
{
    int before = total;

    sched_yield();
    total = before + 1;
}

static void expect_all_counted(void *(*adder)(void *), void *lock)
{
    total = 0;
    run_crowd(adder, lock);
    CHECK(total == CROWD * ROUNDS);
}

static void *add_under_mutex(void *mutex)
{
    for (int round = 0; round < ROUNDS; round++) {
        CHECK(pthread_mutex_lock(mutex) == 0);
        add_slowly();
        CHECK(pthread_mutex_unlock(mutex) == 0);
    }
    return NULL;
}

static void mutex_types(void)
{
    const struct {
        int type, when_held;
    } cases[] = {
        {PTHREAD_MUTEX_NORMAL, ETIMEDOUT},
        {PTHREAD_MUTEX_RECURSIVE, 0},
        {PTHREAD_MUTEX_ERRORCHECK, EDEADLK},
    };

    for (int i = 0; i < 3; i++) {
        pthread_mutexattr_t attributes;
        pthread_mutex_t mutex;

        pthread_mutexattr_init(&attributes);
        CHECK(pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT) == 0);
        pthread_mutexattr_settype(&attributes, cases[i].type);
        pthread_mutex_init(&mutex, &attributes);
        expect_all_counted(add_under_mutex, &mutex);
        CHECK(pthread_mutex_lock(&mutex) == 0);
        CHECK(pthread_mutex_timedlock(&mutex, &(struct timespec){0}) == cases[i].when_held);
        while (pthread_mutex_unlock(&mutex) == 0 && cases[i].type != PTHREAD_MUTEX_NORMAL) {
        }
    }
}

static void *end_while_holding(void *mutex)
{
    CHECK(pthread_mutex_lock(mutex) == 0);
    return NULL;
}

static void robust_mutexes(void)
{
    pthread_mutexattr_t attributes;
    pthread_mutex_t mutex;

    pthread_mutexattr_init(&attributes);
    CHECK(pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST) == 0);
    pthread_mutex_init(&mutex, &attributes);
    finish(start(end_while_holding, &mutex));
    CHECK(pthread_mutex_lock(&mutex) == EOWNERDEAD && pthread_mutex_consistent(&mutex) == 0);
    CHECK(pthread_mutex_unlock(&mutex) == 0);
    expect_all_counted(add_under_mutex, &mutex);
}

static void *read_and_add(void *lock)
{
    for (int round = 0; round < ROUNDS; round++) {
        CHECK(pthread_rwlock_rdlock(lock) == 0);
        int seen = total;
        sched_yield();
        CHECK(total == seen && pthread_rwlock_unlock(lock) == 0);

        CHECK(pthread_rwlock_wrlock(lock) == 0);
        add_slowly();
        CHECK(pthread_rwlock_unlock(lock) == 0);
    }
    return NULL;
}

static void read_write_locks(void)
{
    static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

    expect_all_counted(read_and_add, &lock);
}

static void *add_under_spin_lock(void *lock)
{
    for (int round = 0; round < ROUNDS; round++) {
        CHECK(pthread_spin_lock(lock) == 0 && pthread_spin_trylock(lock) == EBUSY);
        add_slowly();
        CHECK(pthread_spin_unlock(lock) == 0);
    }
    return NULL;
}

static void spin_locks(void)
{
    pthread_spinlock_t lock;

    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    expect_all_counted(add_under_spin_lock, &lock);
}

static void *add_once(void *control)
{
    CHECK(pthread_once(control, add_slowly) == 0 && total == 1);
    return NULL;
}

static void once(void)
{
    static pthread_once_t control = PTHREAD_ONCE_INIT;

    total = 0;
    run_crowd(add_once, &control);
}

/* Long enough for preemptions to land within writes, which have no stream's lock around them. */
static void *write_letters(void *unused)
{
    static atomic_int writers;
    char line[200];

    memset(line, 'a' + writers++, sizeof(line));
    line[sizeof(line) - 1] = '\n';
    for (int round = 0; round < ROUNDS; round++)
        CHECK(write(STDOUT_FILENO, line, sizeof(line)) == sizeof(line));
    return unused;
}

static void concurrent_writes(void)
{
    run_crowd(write_letters, NULL);
}

void run_lock_checks(void)
{
    RUN(mutex_types);
    RUN(robust_mutexes);
    RUN(read_write_locks);
    RUN(spin_locks);
    RUN(once);
    RUN(concurrent_writes);
}
