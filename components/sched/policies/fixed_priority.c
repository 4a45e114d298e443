/* Fixed priorities. Equals take turns. */
#include "turns.h"

const bool policy_runs_highest_priority = true;
const bool policy_ignores_deadlines = true;

struct run_queue {
    struct turns turns;
};

_Static_assert(sizeof(struct run_queue) <= POLICY_QUEUE_BYTES, "the queue fits");

void policy_add(struct run_queue *queue, struct runnable *runnable)
{
    turns_add(&queue->turns, runnable);
}

void policy_remove(struct run_queue *queue, struct runnable *runnable)
{
    turns_remove(&queue->turns, runnable);
}

void policy_yield(struct run_queue *queue, struct runnable *running)
{
    turns_yield(&queue->turns, running);
}

struct runnable *policy_pick(const struct run_queue *queue)
{
    return turns_pick(&queue->turns);
}

bool policy_wants_ticks(const struct run_queue *queue)
{
    return queue->turns.contended;
}

void policy_tick(struct run_queue *queue, uint64_t quantum)
{
    turns_tick(&queue->turns, quantum);
}
