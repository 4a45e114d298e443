/* Between entry.asm and the C code. */
#pragma once

#include <janus/self.h>

#include "lib/linux/state.h"

enum {
    FLAG_TRAP = 1 << 8,
    /* Trap, direction, nested task and alignment check: our own code needs them clear. */
    AWKWARD_FLAGS = FLAG_TRAP | 1 << 10 | 1 << 14 | 1 << 18,
    /* Where a struct task has `is_alerted`. Its `state` comes first. */
    TASK_IS_ALERTED = sizeof(struct program_state),
};

struct task;

void linux_upcall_entry(void);

/* Goes to the running task's program, without the lock. */
_Noreturn void linux_resume(struct task *task);

/* Saves the running stack, and goes on with the other. A new one has SWITCH_WORDS, and a function.
 */
void linux_switch(uint64_t *saved, uint64_t stack_pointer);

enum {
    SWITCH_WORDS = 6,
};

/* These three take the lock and give it up. The program's registers are in the task's `state`. */
void linux_serve_call(struct task *task);
void linux_serve_upcall(struct task *task, uint64_t address);
void linux_serve_alert(struct task *task);

/* The last steps of those. It needs the lock. */
void linux_leave(struct task *task);

/* For a page fault in a copy: whether to try again. */
bool linux_serve_copy_fault(uint64_t address, uint64_t error);
