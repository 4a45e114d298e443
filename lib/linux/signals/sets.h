/* Sets of signals, and what each does by default. */
#pragma once

#include "lib/linux/lists.h"
#include "lib/linux/task.h"

#define SIGNAL_BIT(signal) (1ULL << ((signal)-1))

#define UNBLOCKABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define STOPPING                                                                                   \
    (SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))
#define HARMLESS                                                                                   \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))
#define FAULTS                                                                                     \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGTRAP) |         \
     SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGSYS))
/* A death by one of these is reported. */
#define CRASHES (FAULTS | SIGNAL_BIT(SIGABRT))

enum {
    FIRST_REAL_TIME_SIGNAL = 32,
    DEFAULT_HANDLER = 0,
    IGNORING_HANDLER = 1,
};

static inline bool is_signal(long number)
{
    return number >= 1 && number <= SIGNAL_COUNT;
}

static inline struct signal_action *action_of(struct process *process, int signal)
{
    return &process->signals.actions[signal - 1];
}

static inline bool is_ignored(struct process *process, int signal)
{
    const uint64_t handler = action_of(process, signal)->handler;

    return handler == IGNORING_HANDLER ||
           (handler == DEFAULT_HANDLER && SIGNAL_BIT(signal) & HARMLESS);
}
