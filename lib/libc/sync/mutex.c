/*
 * pthread and C11 mutexes. Each is a janus_lock that is kept for the waiter whose turn it is, so
 * all inherit priority, whatever their protocol.
 */
#include <threads.h>

#include "lib/libc/life.h"
#include "lib/libc/linux.h"
#include "lib/libc/musl.h"
#include "lib/libc/services.h"
#include "lib/libc/time/date.h"
#include "lib/libc/time/times.h"
#include "lock_wait.h"
#include "mutex_type.h"

/* musl's bits in a mutex's word. */
enum {
    OWNER = 0x3fffffff,
    UNRECOVERABLE = OWNER,
    OWNER_DIED = 0x40000000,
};

enum {
    /* These go on their owner's list, from which pthread_exit marks them. */
    IS_LISTED = KIND | IS_ROBUST | IS_PROTECTED,
    AT_ONCE = 0,
};

static _Atomic uint32_t *word_of(pthread_mutex_t *mutex)
{
    return (_Atomic uint32_t *)&mutex->_m_lock;
}

/* The list's links point at `_m_next` fields, and `_m_prev` lies just below. */
static void set_previous(volatile void *link, volatile void *previous)
{
    if (link != &__pthread_self()->robust_list.head)
        ((volatile void *volatile *)link)[-1] = previous;
}

static void add_to_list(pthread_mutex_t *mutex)
{
    volatile void *volatile *head = &__pthread_self()->robust_list.head;

    mutex->_m_count = 0;
    mutex->_m_next = *head;
    mutex->_m_prev = head;
    set_previous(*head, &mutex->_m_next);
    *head = &mutex->_m_next;
}

static void remove_from_list(pthread_mutex_t *mutex)
{
    *(volatile void *volatile *)mutex->_m_prev = mutex->_m_next;
    set_previous(mutex->_m_next, mutex->_m_prev);
}

/* Another mutex that the thread holds may have the same ceiling. */
static void leave_ceiling(int ceiling)
{
    volatile void *head = &__pthread_self()->robust_list.head;

    for (volatile void *link = *(void **)head; link != head; link = *(void **)link) {
        const pthread_mutex_t *held = (void *)((char *)link - offsetof(pthread_mutex_t, _m_next));

        if (held->_m_type & IS_PROTECTED && ceiling_in(held->_m_type) == ceiling)
            return;
    }
    janus_leave_ceilings(1ULL << ceiling);
}

static int lock_again(pthread_mutex_t *mutex)
{
    if (mutex->_m_count == INT_MAX)
        return EAGAIN;
    mutex->_m_count++;
    return 0;
}

/* As janus_contend, or -ENOTRECOVERABLE. */
static long contend(const pthread_mutex_t *mutex, struct janus_contender *self, uint64_t deadline)
{
    uint32_t state = *self->word;

    if ((state & OWNER) == UNRECOVERABLE) {
        janus_give_up(self);
        return -ENOTRECOVERABLE;
    }
    /* Only a robust one outlives its owner. */
    if (state == OWNER_DIED && !(mutex->_m_type & IS_ROBUST))
        return deadline == AT_ONCE || sched_block(deadline) == -ETIMEDOUT ? -ETIMEDOUT : -EAGAIN;
    if (deadline == AT_ONCE && state & LOCK_OWNER)
        return -ETIMEDOUT;
    return janus_contend(self, state, deadline);
}

static int acquire(pthread_mutex_t *mutex, uint64_t deadline)
{
    struct janus_contender self = {.word = word_of(mutex), .mark = LOCK_IS_CONTENDED};
    long status = janus_try_lock((struct janus_lock *)self.word) ? 0 : -EAGAIN;

    janus_hold_signals();
    while (status == -EAGAIN) {
        pause_lock_wait(&self);
        status = contend(mutex, &self, deadline);
    }
    if (status == 0 && mutex->_m_type & IS_LISTED)
        add_to_list(mutex);
    janus_release_signals();
    if (status < 0)
        return (int)-status;
    return *self.word & OWNER_DIED ? EOWNERDEAD : 0;
}

/* The ceiling comes first, so that the thread never holds the mutex below it. */
static int acquire_under_ceiling(pthread_mutex_t *mutex, uint64_t deadline)
{
    int ceiling = ceiling_in(mutex->_m_type);
    int error = janus_enter_ceiling(ceiling);

    if (error)
        return error;
    error = acquire(mutex, deadline);
    /* It may have been changed meanwhile. */
    if ((!error || error == EOWNERDEAD) && ceiling_in(mutex->_m_type) != ceiling)
        janus_enter_ceiling(ceiling_in(mutex->_m_type));
    leave_ceiling(ceiling);
    return error;
}

static bool is_mine(pthread_mutex_t *mutex)
{
    uint32_t state = *word_of(mutex);

    return (state & LOCK_OWNER) == janus_active_thread() && (state & OWNER) != UNRECOVERABLE;
}

static int lock_until(pthread_mutex_t *mutex, uint64_t deadline)
{
    int kind = mutex->_m_type & KIND;

    if (kind == PTHREAD_MUTEX_RECURSIVE && is_mine(mutex))
        return lock_again(mutex);
    if (kind == PTHREAD_MUTEX_ERRORCHECK && deadline != AT_ONCE && is_mine(mutex))
        return EDEADLK;
    return mutex->_m_type & IS_PROTECTED ? acquire_under_ceiling(mutex, deadline)
                                         : acquire(mutex, deadline);
}

static bool try_plain_lock(pthread_mutex_t *mutex)
{
    return !(mutex->_m_type & IS_LISTED) && janus_try_lock((struct janus_lock *)word_of(mutex));
}

int __pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    int error = try_plain_lock(mutex) ? 0 : lock_until(mutex, AT_ONCE);

    return error == ETIMEDOUT ? EBUSY : error;
}
weak_alias(__pthread_mutex_trylock, pthread_mutex_trylock);

/* No wake ends a wait for a lock, so it looks at the date every second. */
static int lock_until_date(pthread_mutex_t *mutex, const struct timespec *date)
{
    int error;

    do {
        const uint64_t next_look = janus_now() + SECOND;
        uint64_t deadline = 0;

        janus_deadline_at(CLOCK_REALTIME, date, &deadline);
        deadline += deadline == AT_ONCE;
        error = lock_until(mutex, deadline < next_look ? deadline : next_look);
    } while (error == ETIMEDOUT && !janus_date_has_come(date));
    return error;
}

/* The time counts only if the mutex is not to be had at once. */
int __pthread_mutex_timedlock(pthread_mutex_t *restrict mutex, const struct timespec *restrict end)
{
    uint64_t deadline = JANUS_FOREVER;
    int error = __pthread_mutex_trylock(mutex);

    if (error != EBUSY)
        return error;
    if (end && janus_deadline_at(CLOCK_REALTIME, end, &deadline) < 0)
        return EINVAL;
    if (movable_date(CLOCK_REALTIME, end))
        return lock_until_date(mutex, end);
    return lock_until(mutex, deadline == AT_ONCE ? AT_ONCE + 1 : deadline);
}
weak_alias(__pthread_mutex_timedlock, pthread_mutex_timedlock);

int __pthread_mutex_lock(pthread_mutex_t *mutex)
{
    return try_plain_lock(mutex) ? 0 : lock_until(mutex, JANUS_FOREVER);
}
weak_alias(__pthread_mutex_lock, pthread_mutex_lock);

static void release(pthread_mutex_t *mutex)
{
    /* pthread_mutex_consistent would have cleared the mark. */
    if (!(*word_of(mutex) & OWNER_DIED))
        janus_hand_over(word_of(mutex), LOCK_IS_CONTENDED);
    else if (atomic_exchange(word_of(mutex), OWNER_DIED | UNRECOVERABLE) & LOCK_IS_CONTENDED)
        janus_wake_contender(word_of(mutex), false);
}

int __pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    int type = mutex->_m_type;

    if (!is_mine(mutex))
        return EPERM;
    if (type & IS_LISTED) {
        if (mutex->_m_count) {
            mutex->_m_count--;
            return 0;
        }
        remove_from_list(mutex);
    }
    release(mutex);
    if (type & IS_PROTECTED)
        leave_ceiling(ceiling_in(type));
    return 0;
}
weak_alias(__pthread_mutex_unlock, pthread_mutex_unlock);

int pthread_mutex_getprioceiling(const pthread_mutex_t *restrict mutex, int *restrict ceiling)
{
    if (!(mutex->_m_type & IS_PROTECTED))
        return EINVAL;
    *ceiling = ceiling_in(mutex->_m_type);
    return 0;
}

/* POSIX lets this take the mutex from above its ceiling, which is how that gets raised. */
int pthread_mutex_setprioceiling(pthread_mutex_t *restrict mutex, int ceiling, int *restrict before)
{
    int error = mutex->_m_type & IS_PROTECTED ? check_ceiling(ceiling) : EINVAL;
    bool was_mine = is_mine(mutex);

    if (!error && was_mine && (mutex->_m_type & KIND) != PTHREAD_MUTEX_RECURSIVE)
        error = EDEADLK;
    if (!error)
        error = was_mine ? lock_again(mutex) : acquire(mutex, JANUS_FOREVER);
    if (error)
        return error;
    int former = ceiling_in(mutex->_m_type);

    mutex->_m_type = with_ceiling(mutex->_m_type, ceiling);
    if (before)
        *before = former;
    if (was_mine) {
        janus_enter_ceiling(ceiling);
        leave_ceiling(former);
    }
    return __pthread_mutex_unlock(mutex);
}

int mtx_lock(mtx_t *mutex)
{
    return __pthread_mutex_lock((pthread_mutex_t *)mutex) ? thrd_error : thrd_success;
}

int mtx_trylock(mtx_t *mutex)
{
    int error = __pthread_mutex_trylock((pthread_mutex_t *)mutex);

    if (error == EBUSY)
        return thrd_busy;
    return error ? thrd_error : thrd_success;
}

int mtx_unlock(mtx_t *mutex)
{
    return __pthread_mutex_unlock((pthread_mutex_t *)mutex) ? thrd_error : thrd_success;
}
