/* The two ways into the dispatch gate, for core.c alone. */
#pragma once

#include <janus/call.h>

#include "../state/state.h"

void janus_dispatch_kernel(void);

/* The dispatch gate, or the kernel where there are no gates. */
static uintptr_t dispatch_path;

#define SWITCH "push %%rbp; lea 1f(%%rip), %%rsi; jmp *%[path]; 1: pop %%rbp"
#define LOST_IN_A_SWITCH                                                                           \
    "rbx", "rcx", "rdx", "rsi", "r10", "r11", "r12", "r13", "r14", "r15", "cc",                    \
        "memory" JANUS_VECTORS

/* 0 once some thread has switched back to the caller; otherwise it has not switched. */
static inline long dispatch(uint64_t thread)
{
    __asm__ volatile(SWITCH
                     : "+D"(thread)
                     : [path] "m"(dispatch_path)
                     : "rax", "r8", "r9", LOST_IN_A_SWITCH);
    return (long)thread;
}

/*
 * The same, but the switch ends the section, and takes `next` straight back to its caller. The gate
 * has a last look at the events. If there is one, or one comes, `next` resumes here and sees it.
 */
static inline long answer(const struct thread *self, struct thread *next)
{
    uint64_t thread = next->id;
    uintptr_t path = next->answer_path;

    next->answer_path = 0;
    self->events->busy = busy_until_switch(self->id);
    register int64_t result __asm__("r8") = next->result;
    register const volatile uint64_t *pending __asm__("r9") = &self->events->pending;
    __asm__ volatile(SWITCH
                     : "+D"(thread), [path] "+a"(path), "+r"(result), "+r"(pending)
                     :
                     : LOST_IN_A_SWITCH);
    return (long)thread;
}
