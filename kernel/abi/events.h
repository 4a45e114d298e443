/* How the kernel tells a core's scheduler what has happened. */
#pragma once

#include <stdint.h>

enum {
    LINE_TIMER,
    LINE_THREAD_ENDED, /* the thread that the scheduler last dispatched; it cannot run again */
    LINE_NOTIFIED,     /* by the scheduler on another core */
    LINE_FIRST_DEVICE,
    LINE_COUNT = 64,
};

/*
 * One for each core, in the scheduler's memory. An interrupt sets its line in `pending`. Unless
 * the scheduler is `busy`, the kernel also sets that, and switches to the scheduler's thread.
 * A switch to a preempted thread clears `busy`; a thread that resumes in the scheduler clears it
 * itself, and then looks at `pending`.
 */
struct events {
    volatile uint64_t pending;
    volatile uint32_t busy;
} __attribute__((aligned(64)));

/*
 * `busy` is 0, 1 or this: busy only while that thread is the active one, so a switch ends it.
 * No thread has the id 0.
 */
static inline uint32_t busy_until_switch(uint32_t thread)
{
    return thread << 1;
}
