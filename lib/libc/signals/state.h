/*
 * Who gets which signal. Nothing interrupts running code: a thread takes its signals at the end
 * of a system call, and one that waits is woken for that.
 */
#pragma once

#include "lib/libc/linux.h"
#include "lib/libc/musl.h"
#include "lib/libc/services.h"
#include "lib/libc/thread_state.h"

#define UNSTOPPABLE (1ULL << (SIGKILL - 1) | 1ULL << (SIGSTOP - 1))

/* One lock for signals and timers. Unlocking ends the component if a fatal signal has arrived. */
void janus_lock_signals(void);
void janus_unlock_signals(void);

/* Whether the running thread may have a signal to take. It needs no lock. */
bool janus_may_have_signal(void);

/* Those that the running thread could take, were they not blocked. It needs no lock. */
uint64_t janus_pending_signals(void);

static inline long end_wait_of(uint32_t thread)
{
    return thread == janus_active_thread() ? 0 : sched_wait_nudge(thread);
}

/* The rest needs the lock. */

/* To that thread, or with NULL to the component. A timer's entry is queued itself. 0 or -EAGAIN. */
long janus_post_signal(struct thread_state *target, struct queued_signal *signal,
                       struct thread_state *sender);

/* Takes the running thread's next signal among `set`, if it has one. */
bool janus_take_signal(uint64_t set, siginfo_t *information);

/* The same among those that it does not block. It carries out the actions that need no handler. */
bool janus_take_handled_signal(siginfo_t *information, struct k_sigaction *action);

bool janus_has_handler(int number);
void janus_change_action(int number, const struct k_sigaction *action, struct k_sigaction *old);

/* timers.c, if it is linked: posts the signals of the timers that are due. Call it unlocked. */
weak void janus_expire_timers(void);

static inline void expire_timers(void)
{
    if (janus_expire_timers)
        janus_expire_timers();
}
