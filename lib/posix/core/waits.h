/* How a thread waits for a description, and how the description tells those who wait. */
#pragma once

#include "description.h"
#include "platform.h"

/* A waiting thread. It lives on that thread's stack. */
struct sleeper {
    uintptr_t thread;
    bool is_woken;
};

static inline struct sleeper posix_sleeper(void)
{
    return (struct sleeper){.thread = posix_thread()};
}

void posix_rouse(struct sleeper *sleeper);
/* Set whenever that wakes another thread, for whoever cares to clear it first. */
extern bool posix_has_roused;

/* Returns 0 once it has been roused, and takes that back; or -ETIMEDOUT, or -EINTR. */
long posix_pause(struct sleeper *self, uint64_t deadline);

/* What brings events from outside the component: the network's link. */
struct outside {
    /* Takes in what has arrived, without waiting. For a call that would say "not ready". */
    void (*look)(void);
    /* Stands in for posix_sleep, and may return 0 without sleeping. */
    long (*sleep)(struct sleeper *self, uint64_t deadline);
    /* The last process has ended. Waits, for a bounded time, until what it sent has been taken. */
    void (*drain)(void);
};

extern const struct outside *posix_outside; /* NULL until there is one */

static inline void posix_look_outside(void)
{
    if (posix_outside)
        posix_outside->look();
}

/* Hears of a description's events, for poll or epoll. */
struct watcher {
    struct list_node node; /* in the description's list */
    uint32_t interest;
    /* `events` is 0 when the description goes. It may take itself off the list, and no other. */
    void (*notify)(struct watcher *self, uint32_t events);
};

/*
 * These POLL bits have become true, or true again: each call is an edge for epoll. POLLIN stands
 * for POLLRDNORM too, and POLLOUT for POLLWRNORM. POLLERR and POLLHUP reach everyone.
 */
void posix_notify(struct description *description, uint32_t events);

/*
 * Waits for a notice of one of these events; the caller then looks again. Each notice goes to the
 * most urgent thread, and the next gets its turn when that one puts the description, if it is still
 * ready. Returns 0, -EAGAIN at the deadline, or for a signal POSIX_RESTART without a deadline and
 * -EINTR with one. A deadline of 0 means that the call must not wait.
 */
long posix_await(struct description *description, uint32_t events, uint64_t deadline);

/* For posix_put. */
void posix_pass_turn(struct description *description);

/* For a call on it that has no timeout. */
static inline uint64_t posix_patience(const struct description *description)
{
    return description->flags & O_NONBLOCK ? 0 : POSIX_FOREVER;
}

/* A plain queue, for what is no description: a lock, say. Returns as posix_await does. */
long posix_wait_in(struct list *queue, uint64_t deadline);
void posix_wake_all(struct list *queue);
