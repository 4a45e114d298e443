/*
 * A scheduling policy decides which of one core's ready threads runs. It is one C file that defines
 * `struct run_queue` and the functions below. They run inside the scheduler, without the C library,
 * and one at a time on each core. Blocking, timers, budgets and inheritance are not their concern.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* Priorities lie below this. The highest is the constructor's, which must get to run. */
    POLICY_PRIORITIES = 64,
    POLICY_QUEUE_BYTES = 2048,
};

/* A ready thread. The running one counts as ready. */
struct runnable {
    /* Both include what it inherits. They change only while it is out of the queue. */
    uint32_t priority; /* higher is more important */
    uint64_t deadline; /* by janus_now, or JANUS_FOREVER */

    /* The policy's own. */
    struct runnable *next;
    struct runnable *previous;
    uint64_t spare[6];

    /* Internal, for the shipped policies. */
    struct runnable **team; /* theirs too: one word for each component and core, NULL at first */
    uint8_t placement;      /* where among its equals it is to go, at an add */
    bool is_fifo;           /* it takes no turns with its component's other threads */
};

/* One for each core: zeroed, and of up to POLICY_QUEUE_BYTES. */
struct run_queue;

void policy_add(struct run_queue *queue, struct runnable *runnable);
void policy_remove(struct run_queue *queue, struct runnable *runnable);

/* The running thread offers the CPU to others. It stays in the queue. */
void policy_yield(struct run_queue *queue, struct runnable *running);

/* The one to run, which stays in the queue; NULL only if that is empty. */
struct runnable *policy_pick(const struct run_queue *queue);

/* Asked after each add and tick. While it is true, policy_tick is called every `quantum` ns. */
bool policy_wants_ticks(const struct run_queue *queue);
void policy_tick(struct run_queue *queue, uint64_t quantum);
