/*
 * The constructor's one lock, which no thread keeps from a more urgent one for more than a short
 * step. Long work pauses between its steps. What must stay as it is across pauses has a job lock
 * besides.
 */
#pragma once

#include <janus/lock.h>

/*
 * Guards all of the constructor's state but the console's. System calls that change anything are
 * made under it, so cores do not queue for the kernel's lock, where their interrupts would be off.
 */
extern struct janus_lock constructor_lock;

/* Lets those who wait for the lock have it first. Anything that it guards may change meanwhile. */
void lock_pause(void);

/*
 * A thread that serves a request has a guard besides, from before the lock until after it. Only
 * without its guard can it be revoked, so it never leaves the CPU with work half done. They nest.
 */
void guard_enter(void);
void guard_leave(void);

static inline void lock_for_request(void)
{
    guard_enter();
    janus_lock(&constructor_lock);
}

static inline long unlock_with(long status)
{
    janus_unlock(&constructor_lock);
    guard_leave();
    return status;
}

/* Needs the constructor's lock, and pauses if it has to wait. janus_unlock releases it. */
void job_lock(struct janus_lock *lock);

/* Pauses until another thread is outside its guard, and keeps it there until it is let in. */
void guard_keep_out(uint32_t thread);
void guard_let_in(uint32_t thread);
