/* Futexes, for every wait that has no owner to lend its urgency to. */
#include <errno.h>
#include <time.h>

#include "futex_wait.h"
#include "lib/libc/linux.h"
#include "lib/libc/musl.h"
#include "lib/libc/services.h"
#include "lib/libc/thread_state.h"
#include "lib/libc/time/date.h"

enum {
    BUCKET_BITS = 6,
};

static struct bucket {
    struct janus_lock lock;
    atomic_uint population; /* raised before a waiter reads its word, so wakers need no lock */
    _Atomic uint32_t owed_wake;
    struct janus_waiter *waiters;
} buckets[1 << BUCKET_BITS];

static struct bucket *bucket_of(uintptr_t address)
{
    return &buckets[address * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS)];
}

bool janus_futex_enqueue(struct futex_waiter *self, const volatile void *address,
                         const int *expected)
{
    struct bucket *bucket = bucket_of((uintptr_t)address);

    janus_lock(&bucket->lock);
    bucket->population++;
    bool must_wait = !expected || *(const volatile int *)address == *expected;
    self->has_company = false;
    self->date = NULL;
    if (must_wait)
        janus_add_waiter(&bucket->waiters, &self->queued, (uintptr_t)address);
    else
        bucket->population--;
    janus_unlock(&bucket->lock);
    return must_wait;
}

static void dequeue(struct bucket *bucket, struct janus_waiter *waiter)
{
    janus_remove_waiter(&bucket->waiters, waiter);
    bucket->population--;
}

long janus_futex_sleep(struct futex_waiter *self, uint64_t deadline)
{
    struct bucket *bucket = bucket_of(self->queued.key);
    long status = 0;

    /* A client's death does not end the wait: the caller may need the lock to leave cleanly. */
    while (status == 0 && !self->queued.is_woken) {
        if (is_interrupted())
            status = -EINTR;
        else if ((self->date ? janus_block_until_date(self->date) : sched_block(deadline)) ==
                 -ETIMEDOUT)
            status = -ETIMEDOUT;
    }
    if (status == 0 && !self->has_company)
        return 0;
    /* This also lends our urgency to a waker that we preempted, until it has woken the others. */
    janus_lock(&bucket->lock);
    if (self->queued.is_woken)
        status = 0;
    else
        dequeue(bucket, &self->queued);
    janus_unlock(&bucket->lock);
    return status;
}

/* Returns the thread to wake. The waiter may be gone as soon as it is marked. */
static uint32_t dismiss(struct bucket *bucket, struct janus_waiter *waiter, bool has_company)
{
    uint32_t thread = waiter->thread;

    bucket->owed_wake = thread;
    dequeue(bucket, waiter);
    ((struct futex_waiter *)waiter)->has_company = has_company;
    waiter->is_woken = true;
    return thread;
}

static struct janus_waiter *lock_and_choose(struct bucket *bucket, uintptr_t key)
{
    janus_lock(&bucket->lock);
    janus_send_owed_wake(&bucket->owed_wake);
    return janus_most_urgent(&bucket->waiters, key);
}

static void unlock_and_wake(struct bucket *bucket, struct janus_waiter *waiter)
{
    janus_unlock_and_wake(&bucket->lock, &bucket->owed_wake, dismiss(bucket, waiter, false));
}

static long wake(struct bucket *bucket, uintptr_t key, long most)
{
    struct janus_waiter *waiter = lock_and_choose(bucket, key);
    long count = 0;

    if (waiter && (most == 1 || bucket->population == 1)) {
        unlock_and_wake(bucket, waiter);
        return 1;
    }
    for (; waiter && count < most; waiter = janus_next_waiter(bucket->waiters, key)) {
        sched_wake(dismiss(bucket, waiter, true));
        count++;
    }
    bucket->owed_wake = 0;
    janus_unlock(&bucket->lock);
    return count;
}

long janus_futex_wake(const volatile void *address, long most)
{
    struct bucket *bucket = bucket_of((uintptr_t)address);

    if ((!bucket->population && !bucket->owed_wake) || most <= 0)
        return 0;
    janus_hold_signals();
    long count = wake(bucket, (uintptr_t)address, most);

    janus_release_signals();
    return count;
}

bool janus_futex_wake_or_swap(volatile int *word, int expected, int desired)
{
    struct bucket *bucket = bucket_of((uintptr_t)word);
    janus_hold_signals();
    struct janus_waiter *waiter = lock_and_choose(bucket, (uintptr_t)word);
    bool is_done = waiter || a_cas(word, expected, desired) == expected;

    if (waiter)
        unlock_and_wake(bucket, waiter);
    else
        janus_unlock(&bucket->lock);
    janus_release_signals();
    return is_done;
}

static long wait(volatile int *word, int expected, const struct timespec *timeout)
{
    struct futex_waiter self;
    uint64_t deadline;
    long status = janus_deadline_after(timeout, &deadline);

    if (status < 0)
        return status;
    return janus_futex_enqueue(&self, word, &expected) ? janus_futex_sleep(&self, deadline)
                                                       : -EAGAIN;
}

long janus_linux_futex(volatile int *word, int operation, int value, long timeout_or_count)
{
    /* A program's own futex code may have changed the word with a plain store. */
    atomic_thread_fence(memory_order_seq_cst);
    switch (operation & ~FUTEX_PRIVATE) {
    case FUTEX_WAIT:
        return wait(word, value, (const struct timespec *)timeout_or_count);
    case FUTEX_WAKE:
        return janus_futex_wake(word, value);
    case FUTEX_REQUEUE:
        /* Waiters must expect early wakes, so waking stands in for moving them. */
        return janus_futex_wake(word, (long)value + (int)timeout_or_count);
    default:
        return -ENOSYS;
    }
}
