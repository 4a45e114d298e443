/* CPU time. Like a budget, it follows the context, so a client pays for what is done for it. */
#pragma once

#include "state.h"

/* By id: the time of its earlier threads in the same component, which is in its context's. */
extern int64_t *ticks_before_start;

/* Inside the section. Each context's count is one word, so that any core can read it at any time.
 */
static inline void cpu_time_switch(struct core *core, struct context *next)
{
    int64_t now = (int64_t)__builtin_ia32_rdtsc();

    /* GCC would take three instructions for each. */
    __asm__ volatile("add %2, %0; sub %2, %1"
                     : "+m"(core->clocked->ticks), "+m"(next->ticks)
                     : "r"(now)
                     : "cc");
    core->clocked = next;
}
