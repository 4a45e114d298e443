/* What the port keeps for each thread, just above the thread's context. It is zero at first. */
#pragma once

#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>

#include <janus/self.h>

#include "lib/libc/signals/holds.h"
#include "lib/libc/signals/pending.h"

/* One pthread, for a worker to run. */
struct thread_job {
    int (*function)(void *);
    void *argument;
    void *stack; /* NULL for the worker's own */
    uintptr_t thread_pointer;
    uint64_t environment; /* of floating point */
};

/* A signal that the thread has taken from its queue. The handler runs at the end of the hold. */
struct signal_claim {
    struct signal_facts signal; /* number 0 if there is none */
    uint64_t mask_after;
    bool restarts; /* SA_RESTART */
};

struct thread_signals {
    _Atomic uint64_t blocked;
    uint64_t awaited; /* during sigwait */
    struct pending_signals pending;
    struct signal_claim claim;
    bool gives_up;            /* its fault has no handler after all, and is to stop the component */
    atomic_bool takes_shared; /* signals for the component may come here */
    uintptr_t other_stack;    /* sigaltstack's */
    size_t other_stack_bytes;
};

struct thread_name {
    char text[16]; /* as long as Linux's */
    bool is_set;   /* if not, it is the component's */
};

struct thread_state {
    struct thread_signals signals;
    volatile int *cleared_at_exit; /* set to 0 and woken when the thread ends */
    volatile int *cancel_request;  /* during a cancellation point: the pthread's flag */
    uint64_t deletions_seen;       /* of pthread keys */
    uint64_t ceilings;             /* a bit for each that this component has put it under */
    uint32_t read_locks;           /* how many it holds, of all read-write locks together */
    bool has_chosen_core;          /* for the pthreads that it creates */
    uint8_t chosen_core;
    bool is_in_malloc; /* musl's part of it, which must not be entered twice */
    struct thread_name name;

    /* For the component's own threads: the first, and the workers. */
    struct thread_state *_Atomic next_own;
    struct thread_state *branches[2]; /* of the tree that finds one by its id */
    uint32_t thread;
    atomic_bool is_alive;      /* it runs main or a pthread */
    uint32_t life;             /* which of the component's pthreads it runs */
    uint64_t earlier_cpu_time; /* that of the pthreads before this one */

    /* The rest is for workers: the threads that this component made to run its pthreads. */
    jmp_buf *home; /* on the worker's own stack; NULL for every other thread */
    struct thread_state *next_idle;
    atomic_bool has_job;
    struct janus_lock retiring; /* it is on offer, but has yet to announce its pthread's end */
    bool is_dismissed;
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

/* For a pthread that has ended. */
__attribute__((__weak__)) void janus_drop_signals(void);

/* A wait that signals end holds them, and asks this each time before it blocks. */
static inline bool is_interrupted(void)
{
    return janus_has_signal_due() || is_cancelled();
}

/* For a wait that was interrupted and still holds signals: whether Linux would go on with it. */
static inline bool may_restart(void)
{
    const struct signal_claim *claim = &own_state()->signals.claim;

    return !is_cancelled() && (!claim->signal.number || claim->restarts);
}
