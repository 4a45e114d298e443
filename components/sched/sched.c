/* The interface that components call. */
#include <errno.h>
#include <interfaces/sched.h>

#include "core.h"
#include "kernel/abi/syscall.h"

long serve_sched_yield_now(void)
{
    struct thread *self = core_enter();

    policy_yield(&self->core->queue, &self->runnable);
    core_leave(self);
    return 0;
}

/* The thread may have come back to a live component since, whose waits are not to be cut short. */
static __attribute__((noinline)) bool take_interruption(struct thread *self)
{
    uint64_t stopped = self->interrupted_for;

    self->interrupted_for = 0;
    return kernel_call(SYS_THREAD_CALLS_FOR, THREAD_SLOTS + self->id, stopped) > 0;
}

static long block_for(struct thread *self, uint64_t caller, uint64_t deadline)
{
    if (self->interrupted_for && take_interruption(self))
        return -EINTR;
    if (self->woken_by == caller || self->woken_by == SEVERAL_WAKERS) {
        self->woken_by = 0;
        return 0;
    }
    self->blocked_by = caller;
    return core_block(self, deadline);
}

long serve_sched_block(uint64_t deadline)
{
    struct thread *self = core_enter();
    long result = block_for(self, janus_context()->caller, deadline);

    core_leave(self);
    return result;
}

/* A stranger's wake can neither end a block nor displace the wake that the thread is owed. */
long serve_sched_wake(uint32_t id)
{
    if (id >= MAX_THREADS || threads[id].state == THREAD_ABSENT)
        return -ESRCH;
    struct thread *self = core_enter();
    struct thread *thread = &threads[id];
    uint64_t caller = janus_context()->caller;

    if (thread->state == THREAD_BLOCKED && thread->blocked_by == caller)
        core_make_ready(thread, 0);
    else if (thread->woken_by != caller)
        thread->woken_by = thread->woken_by ? SEVERAL_WAKERS : caller;
    core_leave(self);
    return 0;
}

static long wait_for_line(struct thread *self, struct line *line, uint64_t deadline)
{
    uint64_t caller = janus_context()->caller;
    long result = 0;

    if (line->owner != caller)
        return -EPERM;
    if (line->waiter)
        return -EBUSY;
    if (!line->fired) {
        line->waiter = self;
        result = block_for(self, caller, deadline);
        line->waiter = NULL;
    }
    if (!line->fired || result == -EINTR)
        return result;
    line->fired = false;
    return 1;
}

long serve_sched_interrupt_wait(uint32_t line, uint64_t deadline)
{
    if (line >= LINE_COUNT)
        return -EPERM;
    struct thread *self = core_enter();
    long result = wait_for_line(self, &self->core->lines[line], deadline);

    core_leave(self);
    return result;
}
