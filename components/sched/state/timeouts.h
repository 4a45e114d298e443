/* A core's timeouts, apart by priority so that the urgent ones are found among any number. */
#pragma once

#include "state.h"

static inline void timeout_file(struct thread *thread, uint64_t deadline)
{
    uint32_t priority = thread->timeout_priority = urgency_priority(thread->urgency);

    heap_add(&thread->core->timeouts[priority], &thread->timeout, deadline);
    thread->core->timed_priorities |= 1ULL << priority;
}

static inline void timeout_cancel(struct thread *thread)
{
    struct heap *timeouts = &thread->core->timeouts[thread->timeout_priority];

    heap_remove(timeouts, &thread->timeout);
    if (!timeouts->first)
        thread->core->timed_priorities &= ~(1ULL << thread->timeout_priority);
}
