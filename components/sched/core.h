/*
 * The scheduler's mechanism, for one core. It runs on the threads that call it, and on its own
 * thread after an interrupt or when nothing is ready. Between core_enter and core_leave the kernel
 * only notes interrupts, so that section needs no lock, and it passes from thread to thread with
 * each switch.
 */
#pragma once

#include <janus/self.h>
#include <stdatomic.h>

#include "kernel/abi/events.h"
#include "policy.h"
#include "timeouts.h"

enum thread_state {
    THREAD_ABSENT,
    THREAD_READY,
    THREAD_BLOCKED,
    THREAD_WITHHELD, /* ready, but the capability to it is revoked */
    THREAD_ENDED,
};

struct thread {
    struct runnable runnable;
    uint32_t id;
    enum thread_state state;
    struct core *core;
    struct timeout timeout;
    uint64_t blocked_by; /* the component that it blocked from */
    uint64_t woken_by;   /* whose wake awaits its next block: 0, one identity or SEVERAL_WAKERS */
    uint64_t interrupted_for; /* the stopped component that it has yet to be told of, or 0 */
    int32_t result;           /* of its block */
    uint32_t own_priority;    /* while it is not boosted */
} __attribute__((aligned(128)));

#define SEVERAL_WAKERS UINT64_MAX

struct line {
    uint64_t owner;
    struct thread *waiter;
    bool fired;
};

struct core {
    struct events *events;
    struct thread *running;
    struct thread *own_thread;
    uint64_t quantum;
    uint64_t next_tick; /* JANUS_FOREVER while the policy wants none */
    uint64_t timer;     /* when the kernel's timer fires, or JANUS_FOREVER */
    struct run_queue queue;
    struct line lines[LINE_COUNT];
    struct timeouts timeouts;
};

extern struct thread threads[MAX_THREADS];

/* Makes the calling thread the core's own, inside the section. */
void core_init(struct core *core, uint32_t number, uint64_t quantum);
_Noreturn void core_run(struct core *core);

/* Returns the calling thread. */
static inline struct thread *core_enter(void)
{
    struct thread *self = &threads[janus_active_thread()];

    self->core->events->busy = 1;
    atomic_signal_fence(memory_order_seq_cst);
    return self;
}

/* Runs whichever thread should run now, and leaves the section when that is `self` again. */
void core_leave(struct thread *self);

/* The rest is for inside the section. */

/* Returns, still inside, when `self` has been woken or the deadline has come: the wake's result. */
long core_block(struct thread *self, uint64_t deadline);

/* For a blocked, withheld or new thread. */
void core_make_ready(struct thread *thread, int32_t result);
