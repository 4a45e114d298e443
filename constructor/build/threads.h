/* Making threads, handing them to the scheduler, and taking them back. All of these pause. */
#pragma once

#include "constructor/state/component.h"

/* Gives the scheduler its threads, timer and events, and returns once it has scheduled us. */
long threads_start_scheduler(void);

/* The thread's id, or a negated errno value. */
long threads_start(struct component *home, uint64_t stack_pages, uint32_t core);

/* The same for one of the constructor's own, with that id. */
long threads_start_own(uint32_t id, uint64_t stack_pages, uint32_t core);

/* The ids from here on are no component's, though some are the supervisors'. */
uint32_t threads_id_limit(void);

/* The constructor, for an id that no other component has used. This does not pause. */
const struct component *threads_home(uint32_t thread);

/* Whether the thread is in a call that the component has made. Nor does this pause. */
bool threads_calls_for(uint32_t thread, const struct component *component);

/* Gives the scheduler its capability to a thread, or takes it. -ESRCH if there is no such thread.
 */
long threads_set_granted(uint32_t thread, bool is_granted);

/*
 * For a stopped component: destroys those of its threads that have ended, and interrupts every
 * thread that still works for it. True once there is none.
 */
bool threads_recall(struct component *component);
