/* What the port keeps for each thread, just above the thread's context. It is zero at first. */
#pragma once

#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>

#include <janus/self.h>

/* One pthread, for a worker to run. */
struct thread_job {
    int (*function)(void *);
    void *argument;
    void *stack;
    uintptr_t thread_pointer;
    unsigned mxcsr;
};

struct thread_state {
    uint64_t blocked_signals;
    uint64_t pending_signals;
    volatile int *cleared_at_exit; /* set to 0 and woken when the thread ends */
    volatile int *cancel_request;  /* during a cancellation point: the pthread's flag */
    uint64_t deletions_seen;       /* of pthread keys */
    bool has_chosen_core;          /* for the pthreads that it creates */
    uint8_t chosen_core;

    /* The rest is for workers: the threads that this component made to run its pthreads. */
    jmp_buf *home; /* on the worker's own stack; NULL for every other thread */
    struct thread_state *next_idle;
    uint32_t thread;
    atomic_bool has_job;
    struct thread_job job;
    void *dead_stack; /* a detached pthread's mapping, to free once the worker is off it */
    size_t dead_stack_bytes;
};

static inline struct thread_state *state_of(uint32_t thread)
{
    uintptr_t context = janus_self.first_context + (uint64_t)thread * STACK_STRIDE;

    return (struct thread_state *)(context + sizeof(struct janus_context));
}

static inline struct thread_state *own_state(void)
{
    return state_of(janus_active_thread());
}

/* A tid is the thread's id, so the scheduler knows a lock's owner. No thread has the id 0. */
static inline int own_tid(void)
{
    return (int)janus_active_thread();
}

/* Whether a wait should end with -EINTR, so that musl can act on pthread_cancel. */
static inline bool is_cancelled(void)
{
    const volatile int *request = own_state()->cancel_request;

    return request && *request;
}
