/* Signals, with Linux's frames. lib/linux/signals keeps them. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "lib/containers/list.h"

struct group;
struct process;
struct task;

struct task_signals {
    uint64_t blocked; /* signal n is bit n - 1 */
};

struct process_signals {
    bool is_stopped;
};

/* A new process gets its parent's actions; with NULL, or `clears_handlers`, the defaults. 0 or -ENOMEM. */
long signals_begin_process(struct process *process, const struct process *parent,
                           bool clears_handlers);
/* A new task gets its creator's mask, if it has one, and perhaps its alternate stack. */
void signals_begin_task(struct task *task, const struct task *creator, bool keeps_stack);
/* These two are for the running task. */
void signals_exec(void);
void signals_end_task(void);
/* When its last task has ended. */
void signals_end_process(struct process *process);

/* They check no permission, and never wait. 0, or -EAGAIN if the signal cannot be queued. */
long signals_send(struct process *process, const siginfo_t *info);
long signals_send_to_task(struct task *task, const siginfo_t *info);
/* From the library OS itself: SI_KERNEL. */
void signals_send_to_group(struct group *group, int signal);

/* Whether the running task blocks or ignores it. */
bool signals_is_spurned(int signal);
/* Whether its action for SIGCHLD is SIG_IGN or has SA_NOCLDWAIT; and whether it lacks SA_NOCLDSTOP. */
bool signals_reap_children(const struct process *process);
bool signals_hear_of_stops(const struct process *process);

/* The running task's program has faulted, and `state` has the CPU's vector and error code. */
void signals_fault(uint64_t address, int page_signal, int page_code);

/* Whether a sleep of the running task must end. If so, signals_deliver will act on something. */
bool signals_interrupt(void);

/*
 * The last step before the running task goes back to its program, if it is alerted or its call has
 * given POSIX_RESTART or -EINTR. That result is in rax, and `call` says whether there is one. It
 * ends or stops the task, lays out handlers' frames, and winds a call back that is to be made again.
 */
void signals_deliver(void);
