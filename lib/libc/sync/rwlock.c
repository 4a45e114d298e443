/*
 * Read-write locks. A writer holds a mutex, the door, from its arrival until it unlocks, and
 * readers that find it shut pass through it one by one. So all wait in turn, and lend the writer
 * their urgency.
 */
#include "futex_wait.h"
#include "lib/libc/linux.h"
#include "lib/libc/musl.h"
#include "lib/libc/services.h"
#include "lib/libc/thread_state.h"
#include "lib/libc/time/date.h"

struct rwlock {
    volatile int state;
    volatile int writers; /* that wait or write */
    int unused[2];        /* pthread_rwlock_init writes here */
    pthread_mutex_t door;
};

_Static_assert(sizeof(struct rwlock) <= sizeof(pthread_rwlock_t), "it fits");

enum {
    READERS = 0x1fffffff,
    WRITER_WAITS = 0x20000000,
    IS_WRITTEN = 0x40000000,
};

static uint32_t doorkeeper(const struct rwlock *lock)
{
    return lock->door._m_lock & LOCK_OWNER;
}

static int add_reader(struct rwlock *lock)
{
    for (int state; !((state = lock->state) & IS_WRITTEN);) {
        if ((state & READERS) == READERS)
            return EAGAIN;
        if (a_cas(&lock->state, state, state + 1) == state) {
            own_state()->read_locks++;
            return 0;
        }
    }
    return EBUSY;
}

/* The writer at the door has the urgency of all those behind it. */
static bool outranks_writers(const struct rwlock *lock)
{
    uint64_t own = 0, theirs = 0, changes;

    sched_wait_rank(janus_active_thread(), &own, &changes);
    return sched_wait_rank(doorkeeper(lock), &theirs, &changes) == 0 && own < theirs;
}

/* One that reads already may be what the writer is waiting for. */
static bool may_pass_door(const struct rwlock *lock)
{
    return !lock->writers || own_state()->read_locks || outranks_writers(lock);
}

static int enter_door(struct rwlock *lock, bool may_wait, const struct timespec *end)
{
    if (!may_wait)
        return __pthread_mutex_trylock(&lock->door);
    if (doorkeeper(lock) == janus_active_thread())
        return EDEADLK;
    return __pthread_mutex_timedlock(&lock->door, end);
}

static int lock_to_read(struct rwlock *lock, bool may_wait, const struct timespec *end)
{
    int error = may_pass_door(lock) ? add_reader(lock) : EBUSY;

    if (error != EBUSY || (error = enter_door(lock, may_wait, end)))
        return error;
    error = add_reader(lock);
    __pthread_mutex_unlock(&lock->door);
    return error;
}

static int await_readers(struct rwlock *lock, int state, const struct timespec *end)
{
    const int marked = state | WRITER_WAITS;
    uint64_t deadline = JANUS_FOREVER;
    struct futex_waiter waiter;
    long status = 0;

    if (end && janus_deadline_at(CLOCK_REALTIME, end, &deadline) < 0)
        return EINVAL;
    if (a_cas(&lock->state, state, marked) != state)
        return 0;
    janus_hold_signals();
    if (janus_futex_enqueue(&waiter, &lock->state, &marked)) {
        waiter.date = movable_date(CLOCK_REALTIME, end);
        status = janus_futex_sleep(&waiter, deadline);
    }
    janus_release_signals();
    a_and(&lock->state, ~WRITER_WAITS);
    return status == -ETIMEDOUT ? ETIMEDOUT : 0;
}

static int shut_out_readers(struct rwlock *lock, bool may_wait, const struct timespec *end)
{
    int error = 0;

    for (int state; !error && (state = a_cas(&lock->state, 0, IS_WRITTEN));)
        error = may_wait ? await_readers(lock, state, end) : EBUSY;
    if (error)
        __pthread_mutex_unlock(&lock->door);
    return error;
}

static int lock_to_write(struct rwlock *lock, bool may_wait, const struct timespec *end)
{
    a_inc(&lock->writers);
    int error = enter_door(lock, may_wait, end);

    if (error || (error = shut_out_readers(lock, may_wait, end)))
        a_dec(&lock->writers);
    return error;
}

int __pthread_rwlock_tryrdlock(pthread_rwlock_t *lock)
{
    return lock_to_read((struct rwlock *)lock, false, NULL);
}
weak_alias(__pthread_rwlock_tryrdlock, pthread_rwlock_tryrdlock);

int __pthread_rwlock_timedrdlock(pthread_rwlock_t *restrict lock,
                                 const struct timespec *restrict end)
{
    return lock_to_read((struct rwlock *)lock, true, end);
}
weak_alias(__pthread_rwlock_timedrdlock, pthread_rwlock_timedrdlock);

int __pthread_rwlock_trywrlock(pthread_rwlock_t *lock)
{
    return lock_to_write((struct rwlock *)lock, false, NULL);
}
weak_alias(__pthread_rwlock_trywrlock, pthread_rwlock_trywrlock);

int __pthread_rwlock_timedwrlock(pthread_rwlock_t *restrict lock,
                                 const struct timespec *restrict end)
{
    return lock_to_write((struct rwlock *)lock, true, end);
}
weak_alias(__pthread_rwlock_timedwrlock, pthread_rwlock_timedwrlock);

int __pthread_rwlock_unlock(pthread_rwlock_t *opaque)
{
    struct rwlock *lock = (struct rwlock *)opaque;

    if (lock->state == IS_WRITTEN && doorkeeper(lock) == janus_active_thread()) {
        a_dec(&lock->writers);
        a_store(&lock->state, 0);
        return __pthread_mutex_unlock(&lock->door);
    }
    if (!(lock->state & READERS))
        return EPERM;
    own_state()->read_locks -= own_state()->read_locks > 0;
    if (a_fetch_add(&lock->state, -1) == WRITER_WAITS + 1)
        __wake(&lock->state, 1, true);
    return 0;
}
weak_alias(__pthread_rwlock_unlock, pthread_rwlock_unlock);

/* A reader can come and go before the last writer has let go of the door. */
int pthread_rwlock_destroy(pthread_rwlock_t *opaque)
{
    struct rwlock *lock = (struct rwlock *)opaque;

    if (!lock->state && enter_door(lock, true, NULL) == 0)
        __pthread_mutex_unlock(&lock->door);
    return 0;
}
