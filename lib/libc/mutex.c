/* pthread and C11 mutexes. Each is a janus_lock, so all inherit priority, whatever their protocol.
 */
#include <threads.h>

#include "linux.h"
#include "musl.h"
#include "services.h"

/* musl's bits in a mutex's type, and in its word. */
enum {
    KIND = 3,
    IS_ROBUST = 4,
    ASKS_TO_INHERIT = 8,
    /* These go on their owner's list, from which pthread_exit marks them. */
    IS_LISTED = KIND | IS_ROBUST,

    OWNER = 0x3fffffff,
    UNRECOVERABLE = OWNER,
    OWNER_DIED = 0x40000000,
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

/* With EBUSY, `state` is the word that stood in the way. */
static int try_lock(pthread_mutex_t *mutex, uint32_t *state)
{
    uint32_t self = janus_active_thread();
    int type = mutex->_m_type;

    *state = 0;
    while (!atomic_compare_exchange_strong(word_of(mutex), state, *state | self)) {
        uint32_t owner = *state & OWNER;

        if (owner == self && (type & KIND) == PTHREAD_MUTEX_RECURSIVE) {
            if (mutex->_m_count == INT_MAX)
                return EAGAIN;
            mutex->_m_count++;
            return 0;
        }
        if (owner == UNRECOVERABLE)
            return ENOTRECOVERABLE;
        if (owner || !(type & IS_ROBUST))
            return EBUSY;
    }
    if (type & IS_LISTED)
        add_to_list(mutex);
    return *state & OWNER_DIED ? EOWNERDEAD : 0;
}

int __pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    uint32_t state;

    return try_lock(mutex, &state);
}
weak_alias(__pthread_mutex_trylock, pthread_mutex_trylock);

int __pthread_mutex_timedlock(pthread_mutex_t *restrict mutex, const struct timespec *restrict end)
{
    uint64_t deadline = JANUS_FOREVER;
    uint32_t state;
    int error;

    while ((error = try_lock(mutex, &state)) == EBUSY) {
        if ((mutex->_m_type & KIND) == PTHREAD_MUTEX_ERRORCHECK &&
            (state & OWNER) == janus_active_thread())
            return EDEADLK;
        if (end && janus_deadline_at(CLOCK_REALTIME, end, &deadline) < 0)
            return EINVAL;
        if (janus_await_owner(word_of(mutex), state, LOCK_IS_CONTENDED, deadline) == -ETIMEDOUT)
            return ETIMEDOUT;
    }
    return error;
}
weak_alias(__pthread_mutex_timedlock, pthread_mutex_timedlock);

int __pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (!(mutex->_m_type & IS_LISTED) && janus_try_lock((struct janus_lock *)word_of(mutex)))
        return 0;
    return __pthread_mutex_timedlock(mutex, NULL);
}
weak_alias(__pthread_mutex_lock, pthread_mutex_lock);

int __pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    uint32_t state = *word_of(mutex);

    if ((state & OWNER) != janus_active_thread())
        return EPERM;
    if (mutex->_m_type & IS_LISTED) {
        if (mutex->_m_count) {
            mutex->_m_count--;
            return 0;
        }
        remove_from_list(mutex);
    }
    /* pthread_mutex_consistent would have cleared the mark. */
    uint32_t next = state & OWNER_DIED ? OWNER_DIED | UNRECOVERABLE : 0;
    if (atomic_exchange(word_of(mutex), next) & LOCK_IS_CONTENDED)
        janus_wake_contenders();
    return 0;
}
weak_alias(__pthread_mutex_unlock, pthread_mutex_unlock);

int pthread_mutexattr_setprotocol(pthread_mutexattr_t *attributes, int protocol)
{
    if (protocol != PTHREAD_PRIO_NONE && protocol != PTHREAD_PRIO_INHERIT)
        return protocol == PTHREAD_PRIO_PROTECT ? ENOTSUP : EINVAL;
    attributes->__attr &= ~ASKS_TO_INHERIT;
    attributes->__attr |= protocol == PTHREAD_PRIO_INHERIT ? ASKS_TO_INHERIT : 0;
    return 0;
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
