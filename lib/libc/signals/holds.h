/*
 * A handler may interrupt a thread anywhere but in the port's own work: a system call, a wait, or
 * the time under one of the library's locks. The port holds signals back for that long, which costs
 * a count. Holds nest. A fault during one stops the component.
 */
#pragma once

#include <janus/lock.h>
#include <janus/self.h>
#include <stdatomic.h>
#include <stdbool.h>

enum {
    /* More stack than the port uses during a hold. */
    HOLD_STACK_BYTES = 768,
};

/*
 * From state.c. Only that sets is_pending, or starts the upcalls by which the kernel does, so it is
 * linked wherever these two are called.
 */

/* Needs a hold. Acts on what needs no handler; returns whether the release will run one. */
__attribute__((__weak__)) bool janus_review_signals(void);

/* Runs what was held back. */
__attribute__((__weak__)) void janus_take_signals(void);

/* From delivery.c, which only a program that can set a handler links. */
__attribute__((__weak__)) void janus_start_handlers(void);

static inline struct upcall *own_upcall(void)
{
    return &janus_context()->upcall;
}

static inline struct upcall *hold_signals(void)
{
    struct upcall *upcall = own_upcall();

    upcall->is_held++;
    atomic_signal_fence(memory_order_seq_cst);
    return upcall;
}

/* Takes what hold_signals returned. The outermost release runs handlers, which may never return. */
static inline void release_signals(struct upcall *upcall)
{
    atomic_signal_fence(memory_order_seq_cst);
    upcall->is_held--;
    if (__builtin_expect(upcall->is_pending, 0))
        janus_take_signals();
}

/* For a wait that goes on after handlers. */
static inline void let_signals_in(void)
{
    release_signals(own_upcall());
    hold_signals();
}

/* Before a hold: a stack that is about to overflow does so now, while a handler can still run. */
static inline void probe_stack(void)
{
    if (janus_start_handlers && !own_upcall()->is_held)
        __asm__ volatile("testb $0, %c0(%%rsp)" : : "i"(-HOLD_STACK_BYTES) : "cc");
}

/* For the library's own locks, outside system calls. */
void janus_lock_holding_signals(struct janus_lock *lock);
void janus_unlock_releasing_signals(struct janus_lock *lock);
