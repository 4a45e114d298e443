/* A policy under which nobody starves: threads take turns, of one tick for each point of priority.
 */
#include <janus/policy.h>

struct run_queue {
    struct runnable *running; /* in a ring */
    uint32_t ticks_used;
};

_Static_assert(sizeof(struct run_queue) <= POLICY_QUEUE_BYTES, "the queue fits");

static void give_turn(struct run_queue *queue, struct runnable *runnable)
{
    queue->running = runnable;
    queue->ticks_used = 0;
}

void policy_add(struct run_queue *queue, struct runnable *runnable)
{
    struct runnable *running = queue->running;

    runnable->next = running ? running : runnable;
    runnable->previous = running ? running->previous : runnable;
    runnable->previous->next = runnable->next->previous = runnable;
    /* The constructor does not wait for its turn. */
    if (!running || runnable->priority == POLICY_PRIORITIES - 1)
        give_turn(queue, runnable);
}

void policy_remove(struct run_queue *queue, struct runnable *runnable)
{
    runnable->previous->next = runnable->next;
    runnable->next->previous = runnable->previous;
    if (queue->running == runnable)
        give_turn(queue, runnable->next == runnable ? NULL : runnable->next);
}

void policy_yield(struct run_queue *queue, struct runnable *running)
{
    give_turn(queue, running->next);
}

struct runnable *policy_pick(const struct run_queue *queue)
{
    return queue->running;
}

bool policy_wants_ticks(const struct run_queue *queue)
{
    return queue->running && queue->running->next != queue->running;
}

void policy_tick(struct run_queue *queue, __attribute__((unused)) uint64_t quantum)
{
    if (queue->running && ++queue->ticks_used >= queue->running->priority)
        policy_yield(queue, queue->running);
}
