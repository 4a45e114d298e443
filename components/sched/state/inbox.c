#include "inbox.h"

#include "kernel/abi/syscall.h"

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
    uint64_t urgency = requests & REQUEST_REVOKE ? 0 : thread_urgency_due(thread);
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

/* Needs the lock. */
static uint32_t take_requests(struct core *core, struct thread *thread)
{
    uint32_t requests = thread->requests;

    atomic_store_explicit(&thread->requests, 0, memory_order_relaxed);
    heap_remove(&core->inbox, &thread->in_inbox);
    publish_level(core);
    return requests;
}

struct thread *inbox_take(struct core *core, uint32_t *requests)
{
    spin_lock(&core->inbox_lock);
    struct thread *thread = CONTAINER_OF(core->inbox.first, struct thread, in_inbox);
    *requests = take_requests(core, thread);
    spin_unlock(&core->inbox_lock);
    return thread;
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
