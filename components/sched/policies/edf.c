/*
 * Earliest deadline first within each priority, in logarithmic time. Threads without a deadline
 * come last in their priority, and take turns.
 */
#include "components/sched/state/urgency.h"
#include "lib/containers/heap.h"
#include "turns.h"

const bool policy_runs_highest_priority = true;

struct run_queue {
    struct heap due; /* the threads with a deadline */
    struct turns turns;
};

_Static_assert(sizeof(struct run_queue) <= POLICY_QUEUE_BYTES, "the queue fits");
_Static_assert(sizeof(struct heap_node) <= sizeof((struct runnable *)0)->spare, "the node fits");

static struct heap_node *node_of(struct runnable *runnable)
{
    return (struct heap_node *)runnable->spare;
}

static bool runs_by_deadline(const struct run_queue *queue)
{
    return queue->due.first && (!queue->turns.occupied || urgency_priority(queue->due.first->key) >=
                                                              turns_highest(&queue->turns));
}

/* Before each change: time that a thread with a deadline takes is no part of a turn. */
static void count_time(struct run_queue *queue)
{
    if (!queue->turns.contended)
        return;
    if (runs_by_deadline(queue))
        queue->turns.counted_until = janus_now();
    else
        turns_count_time(&queue->turns);
}

void policy_add(struct run_queue *queue, struct runnable *runnable)
{
    count_time(queue);
    if (runnable->deadline == JANUS_FOREVER)
        turns_add(&queue->turns, runnable);
    else
        heap_add(&queue->due, node_of(runnable),
                 urgency_of(runnable->priority, runnable->deadline));
}

void policy_remove(struct run_queue *queue, struct runnable *runnable)
{
    count_time(queue);
    if (runnable->deadline == JANUS_FOREVER)
        turns_remove(&queue->turns, runnable);
    else
        heap_remove(&queue->due, node_of(runnable));
}

void policy_yield(struct run_queue *queue, struct runnable *running)
{
    if (running->deadline == JANUS_FOREVER) {
        turns_yield(&queue->turns, running);
        return;
    }
    policy_remove(queue, running);
    policy_add(queue, running);
}

struct runnable *policy_pick(const struct run_queue *queue)
{
    return runs_by_deadline(queue) ? CONTAINER_OF(queue->due.first, struct runnable, spare)
                                   : turns_pick(&queue->turns);
}

bool policy_wants_ticks(const struct run_queue *queue)
{
    return queue->turns.contended;
}

void policy_tick(struct run_queue *queue, uint64_t quantum)
{
    count_time(queue);
    turns_tick(&queue->turns, quantum);
}
