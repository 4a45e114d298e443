/* What is done to a thread is done by its own core. Another core leaves a request, and notifies it.
 */
#pragma once

#include "state.h"

enum request {
    REQUEST_RESUME = 1 << 0, /* it is new, or the sender has ended its wait */
    REQUEST_REFRESH = 1 << 1,
    REQUEST_INTERRUPT = 1 << 2,
    REQUEST_GRANT = 1 << 3,
    REQUEST_REVOKE = 1 << 4,
    REQUEST_NUDGE = 1 << 5,
    REQUEST_REQUEUE = 1 << 6,
    REQUEST_UPDATE_CEILINGS = 1 << 7,
};

/* They wait at the priority that the thread has or is about to get. With none, only that changes.
 */
void inbox_post(struct thread *thread, uint32_t requests);

/* Takes out the most urgent thread that has requests. There must be one. */
struct thread *inbox_take(struct core *core, uint32_t *requests);

/* Marks a thread of the calling core as ended, and drops its requests. */
void inbox_close(struct thread *thread);

static inline bool is_local(const struct thread *thread)
{
    return thread->core_tag == PEEK(active_thread()->core_tag);
}
