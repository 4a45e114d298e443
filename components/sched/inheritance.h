/*
 * A thread is as urgent as the most urgent one that waits for it, along chains and
 * across cores. Each step along a chain is made by the core of the thread that it reaches.
 */
#pragma once

#include "state.h"

/* Recomputes a thread of the calling core, and passes on any change. */
void inheritance_refresh(struct thread *thread);

/* Both need the queue's lock. Refresh its owner afterwards. */
void inheritance_join(struct wait_queue *queue, struct thread *thread, bool lends);
void inheritance_leave(struct wait_queue *queue, struct thread *thread);

/* The most urgent, or NULL. Needs the lock. */
static inline struct thread *inheritance_first(const struct wait_queue *queue)
{
    return queue->waiters.first ? CONTAINER_OF(queue->waiters.first, struct thread, waiter) : NULL;
}

/* Ends the wait of each in the queue. Needs the lock. */
void inheritance_dismiss(struct wait_queue *queue, long result);

/* The same for the running thread's lenders; it is refreshed too. */
void inheritance_release(struct thread *self, long result);

/* Takes a thread whose wait has ended out of its queue, if it is still there. */
void inheritance_withdraw(struct thread *thread);

/* For a new thread, and for one that has ended. */
void inheritance_open(struct thread *thread);
void inheritance_close(struct thread *thread);
