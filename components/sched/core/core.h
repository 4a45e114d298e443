/*
 * The scheduler's mechanism, for one core. It runs on the threads that call it, and on its own
 * thread after an interrupt or when nothing is ready. Between core_enter and core_leave the kernel
 * only notes interrupts, so that section needs no lock, and it passes from thread to thread with
 * each switch.
 */
#pragma once

#include "../state/core_queue.h"
#include "../waits/wait.h"

/* For a call that is part of a thread switch: all but its rare steps are inlined. */
#define HOT __attribute__((flatten))

/* Prepares a core whose own thread has not started, or is the caller. */
void core_init(uint32_t number, uint32_t own_thread, uint64_t quantum);
_Noreturn void core_run(void);

static inline void core_enter_as(struct thread *self)
{
    self->events->busy = 1;
    atomic_signal_fence(memory_order_seq_cst);
}

/* Returns the calling thread. */
static inline struct thread *core_enter(void)
{
    struct thread *self = active_thread();

    core_enter_as(self);
    return self;
}

/* Runs whichever thread should run now, and leaves the section when that is `self` again. */
void core_leave(struct thread *self);

/* The same for a thread that was chosen just now, and has changed nothing since. */
void core_leave_chosen(struct thread *self);

/*
 * As core_leave, for a call that has nothing left to do but return self->result, and no other
 * results. Another thread may return it in its place, and then this function never comes back.
 */
long core_return(struct thread *self);

/* The rest is for inside the section, and for the calling core's own threads and contexts. */

/* Returns when `self` is the thread that should run. */
void core_schedule(struct thread *self);

/* Once self->wait is set: returns the result, when the wait has ended and `self` is chosen. */
static inline long core_sleep(struct thread *self, uint64_t deadline)
{
    wait_step_down(self);
    wait_set_deadline(self, deadline);
    core_schedule(self);
    return self->result;
}

/* As core_schedule, but first switches to `next`, which now holds the running context, past the
 * policy. */
void core_hand_over(struct core *core, struct thread *next);
