/*
 * Fixed priorities with round robin, in constant time.
 *
 * Each priority has a ring of its ready threads. A turn is timed from the first tick that it sees,
 * and ends at the tick by which it has had a quantum of CPU time. So a yield reads no clock and
 * sets no timer, and a thread that yields just before a tick cannot rob the next one of its turn.
 */
#include <janus.h>
#include <janus/policy.h>

struct run_queue {
    uint64_t occupied;  /* priorities that have a ready thread */
    uint64_t contended; /* and those that have several */
    struct runnable *first[POLICY_PRIORITIES];
    uint64_t turn_used[POLICY_PRIORITIES];
    uint64_t counted_until;
};

_Static_assert(sizeof(struct run_queue) <= POLICY_QUEUE_BYTES, "the queue fits");

enum {
    TURN_IS_TIMED, /* in `spare` */
};

static uint64_t bit(uint32_t priority)
{
    return 1ULL << priority;
}

static uint32_t highest(const struct run_queue *queue)
{
    return 63 - __builtin_clzll(queue->occupied);
}

/* Before the highest priority changes: time that others take is no part of a turn. */
static __attribute__((noinline)) void count_time(struct run_queue *queue)
{
    uint64_t now = janus_now();

    queue->turn_used[highest(queue)] += now - queue->counted_until;
    queue->counted_until = now;
}

void policy_add(struct run_queue *queue, struct runnable *runnable)
{
    struct runnable *first = queue->first[runnable->priority];

    runnable->spare[TURN_IS_TIMED] = false;
    if (!first) {
        if (queue->contended)
            count_time(queue);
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
        if (queue->contended)
            count_time(queue);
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
    running->spare[TURN_IS_TIMED] = false;
    queue->first[running->priority] = running->next;
}

struct runnable *policy_pick(const struct run_queue *queue)
{
    return queue->occupied ? queue->first[highest(queue)] : 0;
}

bool policy_wants_ticks(const struct run_queue *queue)
{
    return queue->contended;
}

void policy_tick(struct run_queue *queue, uint64_t quantum)
{
    if (queue->contended)
        count_time(queue);
    for (uint64_t left = queue->contended; left; left &= left - 1) {
        uint32_t priority = __builtin_ctzll(left);
        struct runnable **first = &queue->first[priority];

        /* Ticks are never exactly a quantum apart. */
        if ((*first)->spare[TURN_IS_TIMED] && queue->turn_used[priority] >= quantum - quantum / 8)
            policy_yield(queue, *first);
        if (!(*first)->spare[TURN_IS_TIMED])
            queue->turn_used[priority] = 0;
        (*first)->spare[TURN_IS_TIMED] = true;
    }
}
