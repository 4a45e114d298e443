/* Condition variables and semaphores: the waits at a futex that are cancellation points. */
#include <semaphore.h>

#include "futex_wait.h"
#include "lib/libc/linux.h"
#include "lib/libc/musl.h"
#include "lib/libc/services.h"
#include "lib/libc/thread_state.h"
#include "lib/libc/time/date.h"

static long sleep_cancellably(struct futex_waiter *waiter, uint64_t deadline,
                              const struct timespec *date)
{
    pthread_t self = __pthread_self();

    waiter->date = date;
    own_state()->cancel_request = self->canceldisable ? NULL : &self->cancel;
    long status = janus_futex_sleep(waiter, deadline);
    own_state()->cancel_request = NULL;
    return status;
}

int __pthread_cond_timedwait(pthread_cond_t *restrict condition, pthread_mutex_t *restrict mutex,
                             const struct timespec *restrict end)
{
    uint64_t deadline = JANUS_FOREVER;
    struct futex_waiter waiter;

    if ((mutex->_m_lock & LOCK_OWNER) != janus_active_thread())
        return EPERM;
    if (end && janus_deadline_at(condition->_c_clock, end, &deadline) < 0)
        return EINVAL;
    const struct timespec *date = end ? movable_date(condition->_c_clock, end) : NULL;

    __pthread_testcancel();

    /* Cleanup handlers must find the mutex locked, so the thread ends nowhere in between. */
    pthread_t self = __pthread_self();
    unsigned char cancels_at_once = self->cancelasync;
    self->cancelasync = 0;
    janus_hold_signals();
    janus_futex_enqueue(&waiter, condition, NULL);
    __pthread_mutex_unlock(mutex);
    long status = sleep_cancellably(&waiter, deadline, date);
    janus_release_signals();
    int error = __pthread_mutex_lock(mutex);
    self->cancelasync = cancels_at_once;

    /* A thread that was woken never gets here, so cancelling loses no wake-up. */
    if (status == -EINTR && !error)
        __pthread_testcancel();
    /* After a handler, POSIX allows a spurious wake-up. */
    return error ? error : status == -EINTR ? 0 : (int)-status;
}
weak_alias(__pthread_cond_timedwait, pthread_cond_timedwait);

/* `count` is 1, or -1 for all. */
int __private_cond_signal(pthread_cond_t *condition, int count)
{
    janus_futex_wake(condition, count < 0 ? LONG_MAX : count);
    return 0;
}

int pthread_cond_signal(pthread_cond_t *condition)
{
    return __private_cond_signal(condition, 1);
}

int pthread_cond_broadcast(pthread_cond_t *condition)
{
    return __private_cond_signal(condition, -1);
}

/*
 * A semaphore's value while it is 0 and may have waiters. A post then goes straight to the first.
 * musl's sem_trywait and sem_getvalue take it for 0: 1.2.3's by its sign, 1.2.5's by its other
 * bits.
 */
static const int awaited = INT_MIN;

int sem_post(sem_t *semaphore)
{
    for (volatile int *value = semaphore->__val;;) {
        int before = *value;

        if (before == SEM_VALUE_MAX) {
            errno = EOVERFLOW;
            return -1;
        }
        if (before == awaited ? janus_futex_wake_or_swap(value, awaited, 1)
                              : a_cas(value, before, before + 1) == before)
            return 0;
    }
}

int sem_timedwait(sem_t *restrict semaphore, const struct timespec *restrict end)
{
    uint64_t deadline = JANUS_FOREVER;
    struct futex_waiter waiter;

    for (__pthread_testcancel(); sem_trywait(semaphore) < 0; __pthread_testcancel()) {
        if (end && janus_deadline_at(CLOCK_REALTIME, end, &deadline) < 0)
            return __syscall_ret(-EINVAL);
        a_cas(semaphore->__val, 0, awaited);
        janus_hold_signals();
        long status = janus_futex_enqueue(&waiter, semaphore->__val, &awaited)
                          ? sleep_cancellably(&waiter, deadline, movable_date(CLOCK_REALTIME, end))
                          : -EAGAIN;
        bool goes_on = status == -EAGAIN || (status == -EINTR && may_restart());

        janus_release_signals();
        if (status == -EINTR)
            __pthread_testcancel();
        if (!goes_on)
            return __syscall_ret(status);
    }
    return 0;
}
