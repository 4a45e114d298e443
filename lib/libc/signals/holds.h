/*
 * A handler may interrupt a thread anywhere but in the port's own work: a system call, a wait, or
 * the time under one of the library's locks. The port holds signals back for that long, which costs
 * a count. Holds nest. A fault during one stops the component.
 *
 * masks.c has empty stand-ins for a program that neither sends nor catches signals.
 */
#pragma once

#include <janus/lock.h>
#include <janus/self.h>
#include <stdbool.h>

static inline struct upcall *own_upcall(void)
{
    return &janus_context()->upcall;
}

void janus_hold_signals(void);

/* The outermost release runs handlers, which may never return. */
void janus_release_signals(void);

/* These two need a hold. They act on what needs no handler, and say whether the release will run
   one. The second looks only if the thread has been alerted. */
bool janus_review_signals(void);
bool janus_has_signal_due(void);

/* For a wait that goes on after handlers. */
static inline void let_signals_in(void)
{
    janus_release_signals();
    janus_hold_signals();
}

/* For the library's own locks, outside system calls. */
void janus_lock_holding_signals(struct janus_lock *lock);
void janus_unlock_releasing_signals(struct janus_lock *lock);
