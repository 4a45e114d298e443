/*
 * Fixed priorities with round robin, in constant time.
 *
 * Each priority has a ring of its ready threads. A turn lasts from one quantum to two: it ends at
 * the second tick that it sees. So a switch reads no clock and sets no timer, and a thread that
 * yields just before a tick cannot rob the next one of its turn.
 */
#include <janus/policy.h>

struct run_queue {
    uint64_t occupied;  /* priorities that have a ready thread */
    uint64_t contended; /* and those that have several */
    struct runnable *first[POLICY_PRIORITIES];
};

_Static_assert(sizeof(struct run_queue) <= POLICY_QUEUE_BYTES, "the queue fits");

enum {
    TURN_IS_OVER, /* in `spare`: at the next tick */
};

static uint64_t bit(uint32_t priority)
{
    return 1ULL << priority;
}

void policy_add(struct run_queue *queue, struct runnable *runnable)
{
    struct runnable *first = queue->first[runnable->priority];

    runnable->spare[TURN_IS_OVER] = false;
    if (!first) {
        runnable->next = runnable->previous = queue->first[runnable->priority] = runnable;
        queue->occupied |= bit(runnable->priority);
        return;
    }
    runnable->next = first;
    runnable->previous = first->previous;
    first->previous->next = runnable;
    first->previous = runnable;
    queue->contended |= bit(runnable->priority);
}

void policy_remove(struct run_queue *queue, struct runnable *runnable)
{
    struct runnable *next = runnable->next;

    if (next == runnable) {
        queue->first[runnable->priority] = 0;
        queue->occupied &= ~bit(runnable->priority);
        return;
    }
    next->previous = runnable->previous;
    runnable->previous->next = next;
    if (queue->first[runnable->priority] == runnable)
        queue->first[runnable->priority] = next;
    if (next->next == next)
        queue->contended &= ~bit(runnable->priority);
}

void policy_yield(struct run_queue *queue, struct runnable *running)
{
    running->spare[TURN_IS_OVER] = false;
    queue->first[running->priority] = running->next;
}

struct runnable *policy_pick(const struct run_queue *queue)
{
    return queue->occupied ? queue->first[63 - __builtin_clzll(queue->occupied)] : 0;
}

bool policy_wants_ticks(const struct run_queue *queue)
{
    return queue->contended;
}

void policy_tick(struct run_queue *queue)
{
    for (uint64_t left = queue->contended; left; left &= left - 1) {
        struct runnable **first = &queue->first[__builtin_ctzll(left)];

        if ((*first)->spare[TURN_IS_OVER])
            policy_yield(queue, *first);
        (*first)->spare[TURN_IS_OVER] = true;
    }
}
