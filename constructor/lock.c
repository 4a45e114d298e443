#include "constructor/lock.h"

struct janus_lock constructor_lock;

/* By thread. Each holds its own lock here for as long as it holds, or waits for, any job lock. */
static struct {
    struct janus_lock lock;
    uint32_t count;
} jobs[MAX_THREADS];

/* So that two threads never wait to keep each other out. */
static struct janus_lock keeper;

void lock_pause(void)
{
    if (constructor_lock.word & LOCK_IS_CONTENDED) {
        janus_hand_over(&constructor_lock);
        janus_lock(&constructor_lock);
    }
}

static void lock_or_pause(struct janus_lock *lock)
{
    if (janus_try_lock(lock))
        return;
    janus_unlock(&constructor_lock);
    janus_lock(lock);
    janus_lock(&constructor_lock);
}

void job_lock(struct janus_lock *lock)
{
    if (jobs[janus_active_thread()].count++ == 0)
        lock_or_pause(&jobs[janus_active_thread()].lock);
    lock_or_pause(lock);
}

void job_lock_alone(struct janus_lock *lock)
{
    if (jobs[janus_active_thread()].count++ == 0)
        janus_lock(&jobs[janus_active_thread()].lock);
    janus_lock(lock);
}

void job_unlock(struct janus_lock *lock)
{
    janus_unlock(lock);
    if (--jobs[janus_active_thread()].count == 0)
        janus_unlock(&jobs[janus_active_thread()].lock);
}

void jobs_keep_out(uint32_t thread)
{
    lock_or_pause(&keeper);
    lock_or_pause(&jobs[thread].lock);
}

void jobs_let_in(uint32_t thread)
{
    janus_unlock(&jobs[thread].lock);
    janus_unlock(&keeper);
}
