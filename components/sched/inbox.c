#include "inbox.h"

#include <errno.h>

#include "ceilings.h"
#include "core.h"
#include "inheritance.h"
#include "kernel/abi/syscall.h"
#include "locks.h"
#include "wait.h"

/* Needs the lock. Returns whether the level has risen. */
static bool publish_level(struct core *core)
{
    uint32_t before = core->inbox_first_level;
    uint32_t level = core->inbox.first ? POLICY_PRIORITIES - core->inbox.first->key : 0;

    atomic_store_explicit(&core->inbox_first_level, level, memory_order_relaxed);
    return level > before;
}

/* Needs the lock. A thread is in an inbox exactly while it has requests. */
static bool file_requests(struct core *core, struct thread *thread, uint32_t requests)
{
    /* The constructor waits for a revocation. */
    uint64_t urgency = requests & REQUEST_REVOKE ? 0 : inheritance_urgency_due(thread);
    uint64_t key = lesser(urgency, thread->urgency) >> DEADLINE_BITS;

    atomic_store_explicit(&thread->requests, requests, memory_order_relaxed);
    if (heap_holds(&thread->in_inbox)) {
        if (thread->in_inbox.key <= key)
            return false;
        heap_remove(&core->inbox, &thread->in_inbox);
    }
    heap_add(&core->inbox, &thread->in_inbox, key);
    return publish_level(core);
}

/* By now the thread may have ended, and its id may even belong to one of another core. */
__attribute__((noinline, flatten)) void inbox_post(struct thread *thread, uint32_t requests)
{
    struct core *core = thread->core;

    spin_lock(&core->inbox_lock);
    bool is_there = thread->state > THREAD_ENDED && thread->core == core;
    requests |= thread->requests;
    bool is_news = is_there && requests && file_requests(core, thread, requests);
    spin_unlock(&core->inbox_lock);
    if (!is_news)
        return;
    if (core == active_thread()->core)
        __atomic_fetch_or(&core->events->pending, 1 << LINE_NOTIFIED, __ATOMIC_RELAXED);
    else
        kernel_call(SYS_TIMER_NOTIFY, SLOT_TIMER, core->number);
}

/* The kernel refuses its next dispatch, but a thread that is running may never need one. */
static void revoke(struct thread *thread)
{
    thread->is_revoked = true;
    if (thread->state == THREAD_READY) {
        core_dequeue(thread->core, thread->context);
        thread->state = THREAD_WITHHELD;
    }
    if (thread->lock_queue)
        locks_stand_aside(thread);
}

static void carry_out(struct thread *thread, uint32_t requests)
{
    if (requests & REQUEST_GRANT)
        thread->is_revoked = false;
    if (requests & REQUEST_RESUME || (requests & REQUEST_GRANT && thread->state == THREAD_WITHHELD))
        wait_resume(thread);
    if (requests & REQUEST_REVOKE)
        revoke(thread);
    if (requests & REQUEST_INTERRUPT)
        wait_interrupt(thread);
    if (requests & REQUEST_UPDATE_CEILINGS)
        ceilings_update(thread);
    if (requests & REQUEST_NUDGE && thread->wait == WAIT_FOR_LOCK && thread->is_nudged)
        wait_break(thread, -EAGAIN);
    if (requests & REQUEST_REFRESH)
        inheritance_refresh(thread);
    if (requests & REQUEST_REQUEUE && thread->state == THREAD_READY)
        core_requeue(thread->core, thread->context);
}

void inbox_ask(struct thread *thread, uint32_t requests)
{
    if (thread->state <= THREAD_ENDED)
        return;
    if (is_local(thread))
        carry_out(thread, requests);
    else
        inbox_post(thread, requests);
}

/* Needs the lock. */
static uint32_t take_requests(struct core *core, struct thread *thread)
{
    uint32_t requests = thread->requests;

    atomic_store_explicit(&thread->requests, 0, memory_order_relaxed);
    heap_remove(&core->inbox, &thread->in_inbox);
    publish_level(core);
    return requests;
}

__attribute__((noinline)) void inbox_take_one(struct core *core)
{
    spin_lock(&core->inbox_lock);
    struct thread *thread = CONTAINER_OF(core->inbox.first, struct thread, in_inbox);
    uint32_t requests = take_requests(core, thread);
    spin_unlock(&core->inbox_lock);
    carry_out(thread, requests);
}

void inbox_close(struct thread *thread)
{
    struct core *core = thread->core;

    spin_lock(&core->inbox_lock);
    if (thread->requests)
        take_requests(core, thread);
    thread->state = THREAD_ENDED;
    spin_unlock(&core->inbox_lock);
}
