/* fixed_priority SEED: the policy against tickets: of the highest priority, the oldest runs. */
#include "components/sched/fixed_priority.c"

#include "tests/kernel/dice.h"
#include "tests/libc/check.h"

enum {
    THREADS = 12,
};

static struct run_queue queue;
static struct runnable runnables[THREADS];
static uint64_t dice;

static struct model {
    uint64_t ticket; /* 0 unless it is ready */
    unsigned ticks_seen;
} models[THREADS];

static void go_to_the_back(int thread)
{
    static uint64_t tickets;

    models[thread] = (struct model){.ticket = ++tickets};
}

/* -1 if the priority has no ready thread. */
static int first_of(uint32_t priority, int *ready)
{
    int first = -1;

    *ready = 0;
    for (int i = 0; i < THREADS; i++) {
        if (models[i].ticket && runnables[i].priority == priority) {
            ++*ready;
            if (first < 0 || models[i].ticket < models[first].ticket)
                first = i;
        }
    }
    return first;
}

/* A turn ends at its second tick, and that tick is the first of the next turn. */
static void tick(void)
{
    for (uint32_t priority = 0; priority < PRIORITY_COUNT; priority++) {
        int ready;
        int first = first_of(priority, &ready);

        if (ready > 1 && ++models[first].ticks_seen == 2) {
            go_to_the_back(first);
            models[first_of(priority, &ready)].ticks_seen = 1;
        }
    }
    policy_tick(&queue);
}

/* Returns the running thread, or -1. */
static int compare(void)
{
    int running = -1;
    bool is_contended = false;

    for (uint32_t priority = 0; priority < PRIORITY_COUNT; priority++) {
        int ready;
        int first = first_of(priority, &ready);

        running = first < 0 ? running : first;
        is_contended |= ready > 1;
    }
    CHECK(policy_pick(&queue) == (running < 0 ? NULL : &runnables[running]));
    CHECK(policy_wants_ticks(&queue) == is_contended);
    return running;
}

static void step(int population)
{
    int running = compare();
    int thread = below(&dice, population);
    uint64_t action = below(&dice, 4);

    if (action == 0) {
        tick();
    } else if (action == 1 && running >= 0) {
        policy_yield(&queue, &runnables[running]);
        go_to_the_back(running);
    } else if (models[thread].ticket) {
        policy_remove(&queue, &runnables[thread]);
        models[thread].ticket = 0;
    } else {
        runnables[thread].priority = ONE_OF(&dice, 0, 31, 32, 32, 32, 63, below(&dice, 64));
        policy_add(&queue, &runnables[thread]);
        go_to_the_back(thread);
    }
}

int main(int count, char **words)
{
    int steps = 0;

    CHECK(count == 2);
    dice = strtoull(words[1], NULL, 0);
    for (; steps < 120000; steps++)
        step(1 + steps / 10000);
    printf("%d steps\n", steps);
    return 0;
}
