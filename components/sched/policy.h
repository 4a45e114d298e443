/*
 * The policy: which ready thread runs. The running thread counts as ready. This one is fixed
 * priority with round robin, and takes constant time in the number of threads.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    PRIORITY_COUNT = 64,
};

/* The policy's part of a thread. */
struct runnable {
    struct runnable *next;
    struct runnable *previous;
    uint32_t priority; /* higher runs first */
    bool turn_is_over; /* at the next tick */
};

struct run_queue {
    uint64_t occupied;  /* priorities that have a ready thread */
    uint64_t contended; /* and those that have several */
    struct runnable *first[PRIORITY_COUNT];
};

void policy_add(struct run_queue *queue, struct runnable *runnable);
void policy_remove(struct run_queue *queue, struct runnable *runnable);
void policy_yield(struct run_queue *queue, struct runnable *running);

/* NULL if no thread is ready. */
struct runnable *policy_pick(const struct run_queue *queue);

/* The core calls policy_tick once a quantum, for as long as the policy wants it. */
bool policy_wants_ticks(const struct run_queue *queue);
void policy_tick(struct run_queue *queue);
