#include "inheritance.h"

#include <errno.h>

#include "core.h"
#include "wait.h"

enum {
    MAX_CHAIN = 64,
};

static void publish(struct wait_queue *queue, int outsiders)
{
    atomic_store_explicit(&queue->urgency, heap_least_key(&queue->waiters), memory_order_relaxed);
    atomic_store_explicit(&queue->outsiders, queue->outsiders + outsiders, memory_order_relaxed);
}

void inheritance_join(struct wait_queue *queue, struct thread *thread, bool lends)
{
    thread->lends = lends;
    thread->is_outsider =
        lends && (thread->is_awaited || !queue->owner || queue->owner->home != thread->home);
    heap_add(&queue->waiters, &thread->waiter, lends ? thread->urgency : NO_URGENCY);
    publish(queue, thread->is_outsider);
    atomic_store_explicit(&thread->waits_in, queue, memory_order_release);
}

static void take_out(struct wait_queue *queue, struct thread *thread)
{
    heap_remove(&queue->waiters, &thread->waiter);
    publish(queue, -thread->is_outsider);
}

void inheritance_leave(struct wait_queue *queue, struct thread *thread)
{
    take_out(queue, thread);
    atomic_store_explicit(&thread->waits_in, NULL, memory_order_release);
}

/* Empties the queue, and leaves what it has published as it is. */
static inline __attribute__((always_inline)) void end_waits(struct wait_queue *queue, long result)
{
    for (struct thread *waiter; (waiter = inheritance_first(queue));) {
        /* While it is still in the queue it cannot have begun another wait. */
        bool is_ours = wait_claim(waiter, WAIT_FOR_OTHER, result);

        heap_remove(&queue->waiters, &waiter->waiter);
        atomic_store_explicit(&waiter->waits_in, NULL, memory_order_release);
        if (is_ours)
            wait_finish(waiter);
    }
}

static void publish_empty(struct wait_queue *queue)
{
    atomic_store_explicit(&queue->urgency, NO_URGENCY, memory_order_relaxed);
    atomic_store_explicit(&queue->outsiders, 0, memory_order_relaxed);
}

void inheritance_dismiss(struct wait_queue *queue, long result)
{
    publish_empty(queue);
    end_waits(queue, result);
}

/* Takes the lock of the queue that the thread is in. NULL if there is none. */
static struct wait_queue *lock_queue_of(const struct thread *thread)
{
    struct wait_queue *queue = thread->waits_in;

    if (!queue)
        return NULL;
    spin_lock(&queue->lock);
    if (thread->waits_in)
        return queue;
    spin_unlock(&queue->lock);
    return NULL;
}

__attribute__((noinline)) void inheritance_withdraw(struct thread *thread)
{
    struct wait_queue *queue = lock_queue_of(thread);

    if (!queue)
        return;
    struct thread *owner = thread->lends ? queue->owner : NULL;
    inheritance_leave(queue, thread);
    spin_unlock(&queue->lock);
    if (owner)
        inbox_ask(owner, REQUEST_REFRESH);
}

/* Returns whether anything has changed. */
static bool recompute(struct thread *thread)
{
    uint64_t urgency = lesser(thread->context->own_urgency, thread->lenders.urgency);
    bool is_awaited = thread->lenders.outsiders;

    if (thread->callers) {
        urgency = lesser(urgency, thread->callers->urgency);
        is_awaited |= thread->callers->outsiders;
    }
    if (thread->client) {
        urgency = lesser(urgency, thread->client->urgency);
        /* On a client's budget, the server's own threads are outsiders too. */
        is_awaited |= thread->client->is_awaited || thread->lenders.urgency != NO_URGENCY;
    }
    if (urgency == thread->urgency && is_awaited == thread->is_awaited)
        return false;

    struct context *context = thread->context;
    bool must_move = context->holder == thread &&
                     (context->place == CONTEXT_HELD ||
                      (context->place == CONTEXT_QUEUED && urgency != thread->urgency));
    atomic_store_explicit(&thread->urgency, urgency, memory_order_relaxed);
    atomic_store_explicit(&thread->is_awaited, is_awaited, memory_order_relaxed);
    if (must_move) {
        core_dequeue(thread->core, context);
        core_enqueue(thread->core, context);
    }
    return true;
}

/* Moves it to its new place in its queue. Returns the thread that it waits for, or NULL. */
static __attribute__((noinline)) struct thread *pass_on(struct thread *thread)
{
    struct wait_queue *queue = lock_queue_of(thread);

    if (!queue)
        return thread->server;
    struct thread *owner = thread->lends ? queue->owner : NULL;
    take_out(queue, thread);
    inheritance_join(queue, thread, thread->lends);
    spin_unlock(&queue->lock);
    return owner;
}

/* The limit is for a deadlock's cycle across cores, around which two changes could chase for ever.
 */
static __attribute__((noinline)) void follow_chain(struct thread *thread, uint32_t steps)
{
    while ((thread = pass_on(thread)) && thread->state > THREAD_ENDED && ++steps < MAX_CHAIN) {
        if (!is_local(thread)) {
            thread->steps_so_far = steps;
            inbox_post(thread, REQUEST_REFRESH);
            return;
        }
        if (!recompute(thread))
            return;
    }
}

void inheritance_refresh(struct thread *thread)
{
    uint32_t steps = thread->steps_so_far;

    atomic_store_explicit(&thread->steps_so_far, 0, memory_order_relaxed);
    if (recompute(thread) && (PEEK(thread->waits_in) || PEEK(thread->server)))
        follow_chain(thread, steps);
}

/* It sheds their urgency before they are ready, so the policy never sees them as its rivals. */
HOT void inheritance_release(struct thread *self, long result)
{
    publish_empty(&self->lenders);
    recompute(self);
    end_waits(&self->lenders, result);
}

void inheritance_open(struct thread *thread)
{
    spin_lock(&thread->lenders.lock);
    thread->lenders.owner = thread;
    thread->releases = (thread->releases / MAX_THREADS + 1) * MAX_THREADS + thread->id;
    publish(&thread->lenders, 0);
    spin_unlock(&thread->lenders.lock);
}

void inheritance_close(struct thread *thread)
{
    spin_lock(&thread->lenders.lock);
    thread->lenders.owner = NULL;
    inheritance_dismiss(&thread->lenders, -ESRCH);
    spin_unlock(&thread->lenders.lock);
}
