/*
 * A futex wait in two steps, so that a condition variable can let go of its mutex in between. One
 * hold of signals must cover both.
 */
#pragma once

#include "lib/libc/services.h"

struct futex_waiter {
    struct janus_waiter queued;
    bool has_company;            /* it is one of several that are woken together */
    const struct timespec *date; /* set it after enqueueing, and it takes the deadline's place */
};

/* With `expected`, only if the word at the address has that value. Returns whether it did. */
bool janus_futex_enqueue(struct futex_waiter *self, const volatile void *address,
                         const int *expected);

/* 0 once woken, -ETIMEDOUT, or -EINTR if is_interrupted. It never touches the address. */
long janus_futex_sleep(struct futex_waiter *self, uint64_t deadline);

/* Wakes the most urgent first, and returns how many. It makes no call if nobody waits. */
long janus_futex_wake(const volatile void *address, long most);

/* Wakes one. If nobody waits, it changes the word before anybody can. False if it did neither. */
bool janus_futex_wake_or_swap(volatile int *word, int expected, int desired);
