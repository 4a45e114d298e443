/* PI futexes: locks whose word names the owner, who inherits the priority of those who wait. */
#pragma once

#include "queues.h"

/* These return -EINTR for a signal. */
long lock_take(const struct word *lock, struct deadline deadline);
/* For a waiter that has been queued on another word, from which lock_requeue moves it. */
long lock_await_requeue(struct waiter *waiter, struct deadline deadline);

long lock_try(const struct word *lock);
long lock_release(const struct word *lock);

/* Moves the first waiter, and at most so many more. Returns how many. */
long lock_requeue(const struct word *from, const struct word *lock, int more);

/* The running task will never release those that it holds. */
void locks_abandon(void);
