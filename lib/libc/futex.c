/* Futexes, on which musl builds every lock and wait. Waiters queue in order of arrival. */
#include <errno.h>
#include <time.h>

#include "linux.h"
#include "musl.h"
#include "services.h"
#include "thread_state.h"

enum {
    BUCKET_BITS = 5,
};

/* It lives on the waiting thread's stack, so nobody may touch it once `woken` is set. */
struct waiter {
    struct waiter *next;
    volatile int *word;
    uint32_t thread;
    atomic_bool woken;
};

static struct bucket {
    struct janus_lock lock;
    struct waiter *waiters;
} buckets[1 << BUCKET_BITS];

static struct bucket *bucket_of(const volatile int *word)
{
    return &buckets[(uintptr_t)word * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS)];
}

/* The link that points at `waiter`, or the last one if it is not queued. Needs the lock. */
static struct waiter **link_to(struct bucket *bucket, const struct waiter *waiter)
{
    struct waiter **link = &bucket->waiters;

    while (*link && *link != waiter)
        link = &(*link)->next;
    return link;
}

static bool enqueue_if_equal(struct waiter *waiter, int expected)
{
    struct bucket *bucket = bucket_of(waiter->word);

    janus_lock(&bucket->lock);
    bool equal = *waiter->word == expected;
    if (equal)
        *link_to(bucket, NULL) = waiter;
    janus_unlock(&bucket->lock);
    return equal;
}

/* Fails if a waker has taken the waiter already, and so is about to set `woken`. */
static bool withdraw(struct waiter *waiter)
{
    struct bucket *bucket = bucket_of(waiter->word);

    janus_lock(&bucket->lock);
    struct waiter **link = link_to(bucket, waiter);
    bool queued = *link != NULL;
    if (queued)
        *link = waiter->next;
    janus_unlock(&bucket->lock);
    return queued;
}

static long wait(volatile int *word, int expected, const struct timespec *timeout)
{
    struct waiter self = {.word = word, .thread = janus_active_thread()};
    uint64_t deadline;
    long status = janus_deadline_after(timeout, &deadline);

    if (status < 0)
        return status;
    if (!enqueue_if_equal(&self, expected))
        return -EAGAIN;
    /* A client's death does not end the wait: the caller may need the lock to leave cleanly. */
    while (status == 0 && !atomic_load(&self.woken)) {
        if (is_cancelled())
            status = -EINTR;
        else if (sched_block(deadline) == -ETIMEDOUT)
            status = -ETIMEDOUT;
    }
    if (status < 0 && withdraw(&self))
        return status;
    while (!atomic_load(&self.woken))
        sched_block(JANUS_FOREVER);
    return 0;
}

static long wake(const volatile int *word, long most)
{
    struct bucket *bucket = bucket_of(word);
    struct waiter *chosen = NULL, **chosen_end = &chosen;
    long count = 0;

    janus_lock(&bucket->lock);
    for (struct waiter **link = &bucket->waiters; *link && count < most;) {
        struct waiter *waiter = *link;

        if (waiter->word != word) {
            link = &waiter->next;
            continue;
        }
        *link = waiter->next;
        *chosen_end = waiter;
        chosen_end = &waiter->next;
        count++;
    }
    *chosen_end = NULL;
    janus_unlock(&bucket->lock);

    /* Outside the lock, because a woken thread may run at once. */
    while (chosen) {
        struct waiter *waiter = chosen;
        uint32_t thread = waiter->thread;

        chosen = waiter->next;
        atomic_store(&waiter->woken, true);
        sched_wake(thread);
    }
    return count;
}

long janus_linux_futex(volatile int *word, int operation, int value, long timeout_or_count)
{
    switch (operation & ~FUTEX_PRIVATE) {
    case FUTEX_WAIT:
        return wait(word, value, (const struct timespec *)timeout_or_count);
    case FUTEX_WAKE:
        return wake(word, value);
    case FUTEX_REQUEUE:
        /* Waiters must expect early wakes, so waking stands in for moving them. */
        return wake(word, (long)value + (int)timeout_or_count);
    case FUTEX_LOCK_PI:
        return -ENOTSUP; /* what pthread_mutexattr_setprotocol then reports */
    default:
        return -ENOSYS;
    }
}
