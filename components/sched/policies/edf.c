/*
 * Earliest deadline first within each priority, in logarithmic time. Threads without a deadline
 * come last in their priority, and take turns of up to one quantum.
 */
#include <janus/policy.h>

#include "components/sched/heap.h"
#include "components/sched/urgency.h"

struct run_queue {
    struct heap ready;
    uint64_t contended; /* priorities with several threads that have no deadline */
    uint32_t without_deadline[POLICY_PRIORITIES];
};

_Static_assert(sizeof(struct run_queue) <= POLICY_QUEUE_BYTES, "the queue fits");
_Static_assert(sizeof(struct heap_node) <= sizeof((struct runnable *)0)->spare, "the node fits");

static struct heap_node *node_of(struct runnable *runnable)
{
    return (struct heap_node *)runnable->spare;
}

static void count(struct run_queue *queue, const struct runnable *runnable, int change)
{
    uint64_t bit = 1ULL << runnable->priority;

    if (runnable->deadline != JANUS_FOREVER)
        return;
    queue->without_deadline[runnable->priority] += change;
    if (queue->without_deadline[runnable->priority] > 1)
        queue->contended |= bit;
    else
        queue->contended &= ~bit;
}

void policy_add(struct run_queue *queue, struct runnable *runnable)
{
    heap_add(&queue->ready, node_of(runnable), urgency_of(runnable->priority, runnable->deadline));
    count(queue, runnable, 1);
}

void policy_remove(struct run_queue *queue, struct runnable *runnable)
{
    heap_remove(&queue->ready, node_of(runnable));
    count(queue, runnable, -1);
}

void policy_yield(struct run_queue *queue, struct runnable *running)
{
    policy_remove(queue, running);
    policy_add(queue, running);
}

struct runnable *policy_pick(const struct run_queue *queue)
{
    return queue->ready.first ? CONTAINER_OF(queue->ready.first, struct runnable, spare) : NULL;
}

bool policy_wants_ticks(const struct run_queue *queue)
{
    return queue->contended;
}

void policy_tick(struct run_queue *queue, __attribute__((unused)) uint64_t quantum)
{
    struct runnable *running = policy_pick(queue);

    if (running && running->deadline == JANUS_FOREVER)
        policy_yield(queue, running);
}
