/*
 * A thread is as urgent as the most urgent one that waits for it, along chains and across cores.
 * Each step along a chain is made by the core of the thread that it reaches. A queue is lent as a
 * whole, so it changes owners at a cost that does not depend on its length.
 */
#pragma once

#include "../state/state.h"

_Static_assert(1ULL * MAX_THREADS * MAX_COMPONENTS <= 1ULL << 32, "no sum of payers overflows");

/* Recomputes a thread of the calling core, and passes on any change. */
void inheritance_refresh(struct thread *thread);

/* The same for a thread of any core, which may have ended. */
void inheritance_refresh_anywhere(struct thread *thread);

/* The same for the running thread, which waits for nobody. */
void inheritance_refresh_running(struct thread *self);

/*
 * These need the queue's lock. Recall a queue before changing its waiters or its owner, and lend it
 * afterwards. Then refresh the owner.
 */
void inheritance_recall(struct wait_queue *queue);
void inheritance_lend(struct wait_queue *queue);
void inheritance_join(struct wait_queue *queue, struct thread *thread, bool goes_before_equals);
void inheritance_leave(struct wait_queue *queue, struct thread *thread);

/* The most urgent, or NULL. */
static inline struct thread *inheritance_first(const struct wait_queue *queue)
{
    return queue->waiters.first ? CONTAINER_OF(queue->waiters.first, struct thread, waiter) : NULL;
}

/* Takes a thread whose wait has ended out of its queue, if it is still there. */
void inheritance_withdraw(struct thread *thread);

/* Refresh it afterwards. */
void inheritance_set_ceiling(struct thread *thread, uint64_t urgency);

/* For a new thread, and for one that has ended. */
void inheritance_end_loans(struct thread *thread);
