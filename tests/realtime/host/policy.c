/* Random operations on a shipped policy, against a search of all ready threads. */
#include <janus.h>
#include <janus/policy.h>
#include <string.h>

#include "tests/libc/check.h"

enum {
    THREADS = 40,
    STEPS = 100000,
    QUANTUM = 1000,
};

static struct {
    struct runnable runnable;
    bool is_ready;
    uint64_t queued_at;
} threads[THREADS];

static bool heeds_deadlines;
static uint64_t now;

uint64_t janus_now(void)
{
    return now;
}

static bool ties(const struct runnable *a, const struct runnable *b)
{
    return a->priority == b->priority && (!heeds_deadlines || a->deadline == b->deadline);
}

static bool beats(int a, int b)
{
    const struct runnable *first = &threads[a].runnable, *second = &threads[b].runnable;

    if (ties(first, second))
        return threads[a].queued_at < threads[b].queued_at;
    return first->priority != second->priority ? first->priority > second->priority
                                               : first->deadline < second->deadline;
}

static int best(void)
{
    int found = -1;

    for (int i = 0; i < THREADS; i++) {
        if (threads[i].is_ready && (found < 0 || beats(i, found)))
            found = i;
    }
    return found;
}

static bool must_take_turns(int first)
{
    const struct runnable *running = &threads[first].runnable;

    for (int i = 0; i < THREADS; i++) {
        if (i != first && threads[i].is_ready && ties(&threads[i].runnable, running))
            return !heeds_deadlines || running->deadline == JANUS_FOREVER;
    }
    return false;
}

/* Two equals share what is left by a third, which takes every other quantum, in step with ticks. */
static void check_turns(struct run_queue *queue)
{
    struct runnable *higher = &threads[2].runnable;
    int turns = 0;

    higher->priority = 2;
    policy_add(queue, &threads[0].runnable);
    CHECK(!policy_wants_ticks(queue));
    policy_add(queue, &threads[1].runnable);
    for (int tick = 0; tick < 400; tick++) {
        if (tick % 2)
            policy_add(queue, higher);
        turns += policy_pick(queue) == &threads[0].runnable;
        now += QUANTUM;
        policy_tick(queue, QUANTUM);
        if (tick % 2)
            policy_remove(queue, higher);
    }
    CHECK(turns >= 98 && turns <= 102);
}

int main(int count, char **arguments)
{
    struct run_queue *queue = calloc(1, POLICY_QUEUE_BYTES);

    heeds_deadlines = count > 1 && strcmp(arguments[1], "edf") == 0;
    srandom(1);
    for (uint64_t step = 0; step < STEPS; step++) {
        int first = best();
        int other = (int)(random() % THREADS);

        CHECK(policy_pick(queue) == (first < 0 ? NULL : &threads[first].runnable));
        CHECK(first < 0 || !must_take_turns(first) || policy_wants_ticks(queue));
        if (first >= 0 && step % 4 == 0) {
            policy_yield(queue, &threads[first].runnable);
            threads[first].queued_at = step;
        } else if ((threads[other].is_ready = !threads[other].is_ready)) {
            threads[other].runnable.priority = random() % 4 * 21;
            threads[other].runnable.deadline =
                random() % 2 ? JANUS_FOREVER : (uint64_t)random() % 9;
            threads[other].queued_at = step;
            policy_add(queue, &threads[other].runnable);
        } else {
            policy_remove(queue, &threads[other].runnable);
        }
    }
    for (int i = 0; i < THREADS; i++) {
        if (threads[i].is_ready)
            policy_remove(queue, &threads[i].runnable);
        threads[i].runnable = (struct runnable){.priority = 1, .deadline = JANUS_FOREVER};
    }
    check_turns(queue);
    free(queue);
    printf("%d steps\n", STEPS);
    return 0;
}
