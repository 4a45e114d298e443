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
};

/* Does it now if the thread is the calling core's, and leaves it in its inbox otherwise. */
void inbox_ask(struct thread *thread, uint32_t requests);
void inbox_post(struct thread *thread, uint32_t requests);

void inbox_empty(struct core *core);

static inline bool is_local(const struct thread *thread)
{
    return thread->core_tag == PEEK(active_thread()->core_tag);
}
