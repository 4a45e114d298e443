/* The interface to a thread's priority and deadline. Only its own component may change them. */
#include <errno.h>
#include <interfaces/sched.h>
#include <interfaces/sched_wait.h>

#include "core.h"
#include "inbox.h"

/* Replaces those bits of its own urgency. */
static long change(uint32_t id, uint64_t mask, uint64_t bits)
{
    struct thread *thread = live_thread(id);

    if (!thread)
        return -ESRCH;
    if (thread->home != janus_context()->caller)
        return -EPERM;
    struct thread *self = core_enter();
    _Atomic uint64_t *own = &thread->own_context.own_urgency;
    uint64_t before = *own;

    while (!atomic_compare_exchange_weak(own, &before, (before & ~mask) | (bits & mask)))
        continue;
    inbox_ask(thread, REQUEST_REFRESH);
    core_leave(self);
    return 0;
}

long serve_sched_set_priority(uint32_t thread, uint32_t priority)
{
    if (priority < SCHED_LOWEST_PRIORITY || priority > SCHED_HIGHEST_PRIORITY)
        return -EINVAL;
    if (priority > members[janus_component_id(janus_context()->caller)].priority)
        return -EPERM;
    return change(thread, ~NO_DEADLINE, urgency_of(priority, 0));
}

long serve_sched_set_deadline(uint32_t thread, uint64_t deadline)
{
    return change(thread, NO_DEADLINE, urgency_of(0, deadline));
}

long serve_sched_get_priority(uint32_t id)
{
    const struct thread *thread = live_thread(id);

    return thread ? (long)urgency_priority(thread->own_context.own_urgency) : -ESRCH;
}

long serve_sched_wait_rank(uint32_t id, uint64_t *rank)
{
    const struct thread *thread = live_thread(id);

    if (!thread)
        return -ESRCH;
    *rank = thread->urgency;
    return 0;
}
