#include "events.h"

#include <errno.h>

#include "budget.h"
#include "core.h"
#include "cpu_time.h"
#include "extension.h"
#include "inbox.h"
#include "inheritance.h"
#include "trace.h"
#include "wait.h"

__attribute__((noinline)) void events_set_aside(struct core *core, enum thread_state state)
{
    struct thread *thread = core->running;

    if (thread == core->own_thread)
        janus_abort();
    core_dequeue(core, thread->context);
    if (state == THREAD_ENDED) {
        trace_event(TRACE_THREAD_END, thread, 0);
        budget_stop_clock(core);
        cpu_time_switch(core, &core->own_thread->own_context);
        extension_thread_ended(thread);
        inheritance_close(thread);
    }
    /* Last: from here on, the constructor may reuse an ended thread's id. */
    thread->state = state;
}

static void handle_timer(struct core *core)
{
    uint64_t now = janus_now();

    /* Nothing is earlier than this, so the timer is set only once, below. */
    core->timer = 0;
    if (now >= core->next_tick) {
        policy_tick(run_queue_of(core), core->quantum);
        core->next_tick =
            policy_wants_ticks(run_queue_of(core)) ? now + core->quantum : JANUS_FOREVER;
    }
    budget_stop_clock(core);
    budget_refill(core, now);
    while (heap_least_key(&core->timeouts) <= now) {
        struct thread *thread = CONTAINER_OF(core->timeouts.first, struct thread, timeout);

        heap_remove(&core->timeouts, &thread->timeout);
        wait_break(thread, -ETIMEDOUT);
    }
    core->timer = JANUS_FOREVER;
    core_ensure_timer(core, lesser(core->next_tick, lesser(heap_least_key(&core->timeouts),
                                                           heap_least_key(&core->refills))));
}

__attribute__((noinline)) void events_handle(struct core *core)
{
    uint64_t pending = __atomic_exchange_n(&core->events->pending, 0, __ATOMIC_RELAXED);

    if (pending & 1 << LINE_THREAD_ENDED)
        events_set_aside(core, THREAD_ENDED);
    if (pending & 1 << LINE_NOTIFIED)
        inbox_empty(core);
    if (pending & 1 << LINE_TIMER)
        handle_timer(core);
    for (pending &= -1ULL << LINE_FIRST_DEVICE; pending; pending &= pending - 1) {
        struct line *line = &core->lines[__builtin_ctzll(pending)];

        line->fired = true;
        if (line->waiter)
            wait_break(line->waiter, 0);
    }
}
