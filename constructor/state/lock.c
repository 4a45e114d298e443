#include "constructor/state/lock.h"

#include <janus/tables.h>

struct janus_lock constructor_lock;

/* By thread. */
static struct {
    struct janus_lock lock;
    uint32_t depth;
} * JANUS_BY_THREAD(guards);

/* So that two threads never wait to keep each other out. */
static struct janus_lock keeper;

void lock_pause(void)
{
    if (constructor_lock.word & LOCK_IS_CONTENDED) {
        janus_hand_over(&constructor_lock.word, LOCK_IS_CONTENDED);
        janus_lock(&constructor_lock);
    }
}

void job_lock(struct janus_lock *lock)
{
    if (janus_try_lock(lock))
        return;
    janus_unlock(&constructor_lock);
    janus_lock(lock);
    janus_lock(&constructor_lock);
}

void guard_enter(void)
{
    if (guards[janus_active_thread()].depth++ == 0)
        janus_lock(&guards[janus_active_thread()].lock);
}

void guard_leave(void)
{
    if (--guards[janus_active_thread()].depth == 0)
        janus_unlock(&guards[janus_active_thread()].lock);
}

void guard_keep_out(uint32_t thread)
{
    /* The keeper of the moment may be waiting for this very thread's guard. */
    unlock_with(0);
    janus_lock(&keeper);
    janus_lock(&guards[thread].lock);
    lock_for_request();
}

void guard_let_in(uint32_t thread)
{
    janus_unlock(&guards[thread].lock);
    janus_unlock(&keeper);
}
