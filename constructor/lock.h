/*
 * The constructor's one lock, which no thread keeps from another for more than a short step. Long
 * work pauses between its steps. What must stay as it is across pauses has a job lock besides.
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

static inline long unlock_with(long status)
{
    janus_unlock(&constructor_lock);
    return status;
}

/* Needs the constructor's lock, and pauses if it has to wait. */
void job_lock(struct janus_lock *lock);

/* For a thread without the constructor's lock. */
void job_lock_alone(struct janus_lock *lock);

void job_unlock(struct janus_lock *lock);

/* Pauses until another thread holds no job lock, and keeps it from taking one until it is let go.
 */
void jobs_keep_out(uint32_t thread);
void jobs_let_in(uint32_t thread);
