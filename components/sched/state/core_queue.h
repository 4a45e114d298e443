/* A core's run queue and timer. All of it is for inside the section, on that core. */
#pragma once

#include "state.h"

void core_ensure_timer(struct core *core, uint64_t deadline);

/* Puts an idle context in the policy's queue, at its holder's urgency. */
void core_enqueue(struct core *core, struct context *context);
void core_enqueue_at(struct core *core, struct context *context, uint64_t holders_urgency);
void core_enqueue_as_it_is(struct core *core, struct context *context);
void core_dequeue(struct core *core, struct context *context);
void core_requeue(struct core *core, struct context *context);
