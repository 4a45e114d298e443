#include "constructor/state/lock.h"

#include <interfaces/sched_admin.h>
#include <janus/tables.h>

/* In nanoseconds. */
enum {
    LONG_PAUSE = 100000,
    LONGEST_TURN = 10000000,
};

struct janus_lock constructor_lock;

/* By thread. */
static struct {
    struct janus_lock lock;
    uint32_t depth;
    uint64_t turn_ends; /* until when it pauses only for more urgent threads */
} * JANUS_BY_THREAD(guards);

/* So that two threads never wait to keep each other out. */
static struct janus_lock keeper;

/*
 * The next owner may have to sit out its equals' quanta before it runs. A job that paused for that
 * after each step would hardly advance, so it then goes on for as long as it has waited.
 */
static __attribute__((noinline)) void pause_for_waiters(void)
{
    uint64_t *turn_ends = &guards[janus_active_thread()].turn_ends;
    const uint64_t start = janus_now();

    if (start < *turn_ends && !sched_admin_must_give_way())
        return;
    janus_hand_over(&constructor_lock.word, LOCK_IS_CONTENDED);
    janus_lock(&constructor_lock);
    const uint64_t now = janus_now();
    const uint64_t waited = now - start;

    if (waited >= LONG_PAUSE)
        *turn_ends = now + (waited < LONGEST_TURN ? waited : LONGEST_TURN);
}

void lock_pause(void)
{
    if (constructor_lock.word & LOCK_IS_CONTENDED)
        pause_for_waiters();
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
