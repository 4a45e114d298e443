/*
 * Who gets which signal. A sender queues it, and alerts a thread that wants it. That thread claims
 * it, at once by an upcall or else at the end of its hold, and runs the handler.
 */
#pragma once

#include "lib/libc/linux.h"
#include "lib/libc/musl.h"
#include "lib/libc/services.h"
#include "lib/libc/thread_state.h"

#define UNSTOPPABLE (1ULL << (SIGKILL - 1) | 1ULL << (SIGSTOP - 1))

/* What may be read without the lock. */
struct component_signals {
    struct pending_signals pending; /* for any thread */
    _Atomic uint64_t handled;
    _Atomic uint64_t on_other_stack; /* those of them with SA_ONSTACK */
};

extern hidden struct component_signals janus_signals;

/* Those that the thread could take, were they not blocked. */
static inline uint64_t pending_signals(const struct thread_signals *own)
{
    return own->pending.all | (own->takes_shared ? janus_signals.pending.all : 0);
}

static inline bool is_on_other_stack(const struct thread_signals *own, uintptr_t sp)
{
    return sp - 1 - own->other_stack < own->other_stack_bytes;
}

stack_t janus_describe_other_stack(uintptr_t sp);

/* Makes the thread look for signals. 1 if it is blocked in a server, 0 if not, or -ESRCH. */
long janus_alert(struct thread_state *thread);

/* Whether the thread has been cancelled, and that is not to wait for a cancellation point. */
bool janus_is_cancelled_at_once(void);

siginfo_t janus_describe_signal(const struct signal_facts *signal);

/* delivery.c, which only a program that can set a handler links. */
weak void janus_start_handlers(void);
weak void janus_run_handlers(void);

/* One lock for signals and timers. Unlocking ends the component if a fatal signal has arrived. */
void janus_lock_signals(void);
void janus_unlock_signals(void);

/* The rest needs the lock. */

/* To that thread, or with NULL to the component. A timer's entry is queued itself. 0 or -EAGAIN. */
long janus_post_signal(struct thread_state *target, struct queued_signal *signal);

/* Takes the running thread's next signal among `set`, if it has one. */
bool janus_take_signal(uint64_t set, struct signal_facts *signal);

/* For a signal that arrives now. If it has no handler, does what is to be done and returns false.
 */
bool janus_use_action(int number, struct k_sigaction *action);

void janus_change_action(int number, const struct k_sigaction *action, struct k_sigaction *old);
