/* Thread switches that the shipped policy would never make, by the shipped core's own means. */
#include <interfaces/insider.h>
#include <interfaces/mirror.h>
#include <interfaces/sched.h>
#include <interfaces/target.h>

#include "components/sched/core/core.c"
#include "components/sched/waits/wait.h"
#include "lib/runtime/crossing.h"

void spin_until(uint64_t ticks);
void answer_with_dirt(void);

static volatile uint32_t leader;

/* A context that is resumed twice, or on the wrong thread, ends the system. */
static long checked_dispatch(uint64_t thread)
{
    static volatile uint64_t *JANUS_BY_THREAD(switches);
    uint32_t self = janus_active_thread();
    uint64_t turn = switches[self];
    long status = dispatch(thread);

    if (janus_active_thread() != self || switches[self]++ != turn)
        janus_abort();
    return status;
}

long serve_insider_dispatch(uint64_t thread)
{
    struct thread *self = core_enter();
    long status = checked_dispatch(thread);

    core_leave(self);
    return status;
}

long serve_insider_follow(void)
{
    struct thread *self = core_enter();

    self->wait = WAIT_FOR_WAKE;
    core_sleep(self, JANUS_FOREVER);
    while (self->state == THREAD_BLOCKED)
        checked_dispatch(leader);
    core_leave(self);
    return 0;
}

/* The shipped scheduler dispatches only while it is busy, when an interrupt switches nothing. */
long serve_insider_volley(uint64_t thread, uint64_t at, uint64_t lead, uint64_t tag)
{
    leader = janus_active_thread();
    janus_set_fs_base(tag);
    spin_until(at ? janus_ticks_at(at) - lead : 0);
    long status = checked_dispatch(thread);

    core_leave(core_enter());
    return status;
}

long serve_insider_answer(uint64_t thread, uint64_t at, uint64_t lead, uint64_t tag)
{
    struct thread *self = core_enter();

    if (!at && threads[thread].answer_path)
        threads[thread].answer_path = (uintptr_t)answer_with_dirt;
    wait_break(&threads[thread], INSIDER_ANSWER);
    core_leave(self);
    janus_set_fs_base(tag);
    spin_until(at ? janus_ticks_at(at) - lead : 0);
    return serve_sched_yield_now();
}

long serve_mirror_identity(uint64_t *identity)
{
    *identity = janus_caller();
    return 0;
}

/* Every puppet needs a server, so each chain of them ends here. */
long serve_target_enter(uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    return 0;
}
