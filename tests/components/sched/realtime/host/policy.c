/* Random operations on a shipped policy, against a search of all ready threads. */
#include <janus.h>
#include <janus/policy.h>
#include <string.h>

#include "components/sched/policies/traits.h"
#include "tests/lib/libc/check.h"

enum {
    THREADS = 40,
    TEAMS = 4,
    STEPS = 100000,
    QUANTUM = 1000,
};

static struct {
    struct runnable runnable;
    bool is_ready;
    int64_t queued_at;
} threads[THREADS];

static struct runnable *teams[TEAMS];
static int64_t lane_queued_at[TEAMS][POLICY_PRIORITIES];
static bool heeds_deadlines;
static uint64_t now;

uint64_t janus_now(void)
{
    return now;
}

static bool takes_turns(const struct runnable *runnable)
{
    return !heeds_deadlines || runnable->deadline == JANUS_FOREVER;
}

static bool ties(const struct runnable *a, const struct runnable *b)
{
    return a->priority == b->priority && (!heeds_deadlines || a->deadline == b->deadline);
}

static int64_t *lane_of(const struct runnable *runnable)
{
    return &lane_queued_at[runnable->team - teams][runnable->priority];
}

static bool beats(int a, int b)
{
    const struct runnable *first = &threads[a].runnable, *second = &threads[b].runnable;

    if (!ties(first, second))
        return first->priority != second->priority ? first->priority > second->priority
                                                   : first->deadline < second->deadline;
    if (takes_turns(first) && first->team != second->team)
        return *lane_of(first) < *lane_of(second);
    return threads[a].queued_at < threads[b].queued_at;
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

static bool has_equal(int thread, bool in_team)
{
    const struct runnable *own = &threads[thread].runnable;

    for (int i = 0; i < THREADS; i++) {
        if (i != thread && threads[i].is_ready && ties(&threads[i].runnable, own) &&
            (!in_team || threads[i].runnable.team == own->team))
            return takes_turns(own);
    }
    return false;
}

static void add_at_random(struct run_queue *queue, int thread, int64_t step)
{
    struct runnable *runnable = &threads[thread].runnable;

    runnable->priority = random() % 4 * 21;
    runnable->deadline = random() % 2 ? JANUS_FOREVER : (uint64_t)random() % 9;
    runnable->team = &teams[thread % TEAMS];
    runnable->placement = takes_turns(runnable) ? random() % 3 : POLICY_LAST;
    threads[thread].queued_at = runnable->placement == POLICY_LAST ? step : -step;
    if (takes_turns(runnable) && !has_equal(thread, true))
        *lane_of(runnable) = runnable->placement == POLICY_FIRST ? -step : step;
    policy_add(queue, runnable);
}

static void check_random_steps(struct run_queue *queue)
{
    srandom(1);
    for (int64_t step = 1; step <= STEPS; step++) {
        int first = best();
        /* At times few are ready, so that priorities have one thread or none. */
        int other = (int)(random() % THREADS);
        bool may_add = step / 5000 % 2 || random() % 8 == 0;

        CHECK(policy_pick(queue) == (first < 0 ? NULL : &threads[first].runnable));
        CHECK(first < 0 || !has_equal(first, false) || policy_wants_ticks(queue));
        if (first >= 0 && step % 4 == 0) {
            policy_yield(queue, &threads[first].runnable);
            threads[first].queued_at = step;
            if (takes_turns(&threads[first].runnable))
                *lane_of(&threads[first].runnable) = step;
        } else if (threads[other].is_ready) {
            policy_remove(queue, &threads[other].runnable);
            threads[other].is_ready = false;
        } else if (may_add) {
            add_at_random(queue, other, step);
            threads[other].is_ready = true;
        }
    }
    for (int i = 0; i < THREADS; i++) {
        if (threads[i].is_ready)
            policy_remove(queue, &threads[i].runnable);
    }
    for (int team = 0; team < TEAMS; team++)
        CHECK(!teams[team]);
}

/*
 * Thread 0 is one component, and the next 10 are another. They share what is left by a rival, which
 * takes every other quantum, in step with ticks.
 */
static void check_turns(struct run_queue *queue, bool is_fifo, struct runnable rival)
{
    int turns[THREADS] = {0};

    for (int i = 0; i <= 10; i++) {
        threads[i].runnable = (struct runnable){
            .priority = 1, .deadline = JANUS_FOREVER, .team = &teams[i > 0], .is_fifo = is_fifo};
        CHECK(policy_wants_ticks(queue) == (i > 1));
        policy_add(queue, &threads[i].runnable);
    }
    for (int tick = 0; tick < 4000; tick++) {
        if (tick % 2)
            policy_add(queue, &rival);
        for (int i = 0; i <= 10; i++)
            turns[i] += policy_pick(queue) == &threads[i].runnable;
        now += QUANTUM;
        policy_tick(queue, QUANTUM);
        if (tick % 2)
            policy_remove(queue, &rival);
    }
    for (int i = 0; i <= 10; i++) {
        int expected = is_fifo ? (i < 2) * 1000 : 100 + (i == 0) * 900;

        CHECK(abs(turns[i] - expected) <= (expected ? 2 : 0));
        policy_remove(queue, &threads[i].runnable);
    }
}

int main(int count, char **arguments)
{
    struct run_queue *queue = calloc(1, POLICY_QUEUE_BYTES);
    struct runnable higher = {.priority = 2, .deadline = JANUS_FOREVER, .team = &teams[2]};

    heeds_deadlines = count > 1 && strcmp(arguments[1], "edf") == 0;
    check_random_steps(queue);
    check_turns(queue, false, higher);
    check_turns(queue, true, higher);
    if (heeds_deadlines)
        check_turns(queue, false, (struct runnable){.priority = 1, .team = &teams[2]});
    free(queue);
    printf("%d steps\n", STEPS);
    return 0;
}
