/* Threads, and the switches between them that need the kernel. */
#pragma once

#include "kernel/objects/component.h"
#include "kernel/x86/context.h"

/* What the return from one call through the kernel restores. */
struct kernel_frame {
    uint64_t ip;
    uint64_t sp;
    uint64_t page_table;
    uint32_t floor;
};

enum thread_state {
    THREAD_LIVE, /* running, or waiting in its scheduler with ip and sp in its DCB */
    THREAD_PREEMPTED,
    THREAD_ENDED,
};

struct thread {
    uint32_t id;
    enum thread_state state;
    struct core *core;
    struct dcb *dcb;
    /* That of its top kernel frame, not of the active component: a server that a split space
       reached through a gate runs on the split space's page table. */
    uint64_t page_table;
    uint32_t floor;                         /* the depth of that frame */
    bool is_interrupted;                    /* an upcall waits for it to be back at depth 0 */
    _Atomic bool is_dismissed;              /* it ends in place of that upcall */
    uint64_t home;                          /* the identity of the component at that depth */
    uint64_t held_root;                     /* the one that it has entered in a flat home, or 0 */
    struct kernel_frame calls[FRAME_COUNT]; /* by the depth of the server's frame */
    struct context context;                 /* while preempted */
};

extern struct thread *_Atomic *threads;

void threads_init(struct memory *memory);

/* The thread starts out preempted, at `ip` in `home`. Takes one page. */
struct thread *thread_make(struct memory *memory, struct core *core, uint32_t id,
                           const struct component *home, uint64_t ip);

/* The DCB gets copies of both, for the gates; the kernel trusts only its own. */
static inline void thread_set_floor(struct thread *thread, uint32_t floor, uint64_t page_table)
{
    struct dcb *dcb = thread->dcb;

    thread->floor = floor;
    thread->page_table = page_table;
    dcb->floor = floor * sizeof(struct frame);
    dcb->page_table = page_table;
}

/* In place of the one that it held. Such a root cannot be dropped. */
static inline void thread_hold_root(struct thread *thread, uint64_t root)
{
    memory_hold(root);
    memory_release(thread->held_root);
    thread->held_root = root;
}

/* Saves all of the active thread's state, and leaves none of it in the CPU. */
void thread_preempt(struct core *core, const struct registers *registers);

/* Makes it the active thread. False, with nothing changed, if it has no context to resume. */
bool thread_resume(struct core *core, struct registers *registers, struct thread *thread);

/* SYS_DISPATCH. */
void thread_dispatch(struct core *core, struct registers *registers);
