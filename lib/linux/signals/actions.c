/* What a process does about each signal, and what becomes of that at its start, execve and end. */
#include <string.h>

#include "lib/linux/calls.h"
#include "pending.h"
#include "sending.h"
#include "sets.h"
#include "stops.h"

/* A program learns which flags exist by reading them back. 0x800 is SA_EXPOSE_TAGBITS. */
#define KNOWN_FLAGS                                                                                \
    (SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER |             \
     SA_RESETHAND | SA_RESTORER | 0x800)

static void clear_handlers(struct process *process)
{
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++) {
        struct signal_action *action = action_of(process, signal);

        *action = (struct signal_action){
            .handler = action->handler == IGNORING_HANDLER ? IGNORING_HANDLER : DEFAULT_HANDLER};
    }
}

long signals_begin_process(struct process *process, const struct process *parent,
                           bool clears_handlers)
{
    memset(&process->signals, 0, sizeof process->signals);
    if (parent)
        memcpy(process->signals.actions, parent->signals.actions, sizeof parent->signals.actions);
    if (clears_handlers)
        clear_handlers(process);
    return 0;
}

void signals_begin_task(struct task *task, const struct task *creator, bool keeps_stack)
{
    task->signals.blocked = creator ? creator->signals.blocked : 0;
    task->signals.alternate_stack = creator && keeps_stack ? creator->signals.alternate_stack
                                                           : (stack_t){.ss_flags = SS_DISABLE};
}

void signals_exec(void)
{
    struct task *self = current_task();

    clear_handlers(self->process);
    self->signals.alternate_stack = (stack_t){.ss_flags = SS_DISABLE};
    /* A sibling that is gone may have been chosen. */
    sending_pass_on(UINT64_MAX);
}

void signals_end_task(void)
{
    struct task *self = current_task();

    self->signals.blocked = UINT64_MAX;
    if (self->signals.is_chosen && !self->process->is_ending)
        sending_pass_on(UINT64_MAX);
    pending_discard(&self->signals.pending, UINT64_MAX);
    stops_count_off(self);
}

void signals_end_process(struct process *process)
{
    pending_discard(&process->signals.pending, UINT64_MAX);
    process->signals.is_stopped = false;
}

bool signals_is_spurned(int signal)
{
    return current_task()->signals.blocked & SIGNAL_BIT(signal) ||
           action_of(current_process(), signal)->handler == IGNORING_HANDLER;
}

bool signals_reap_children(const struct process *process)
{
    const struct signal_action *action = &process->signals.actions[SIGCHLD - 1];

    return action->handler == IGNORING_HANDLER || action->flags & SA_NOCLDWAIT;
}

bool signals_hear_of_stops(const struct process *process)
{
    return !(process->signals.actions[SIGCHLD - 1].flags & SA_NOCLDSTOP);
}

static uint64_t with_handler_between(const struct process *process, uint64_t least, uint64_t most)
{
    uint64_t set = 0;

    for (int i = 0; i < SIGNAL_COUNT; i++) {
        const uint64_t handler = process->signals.actions[i].handler;

        set |= (uint64_t)(handler >= least && handler <= most) << i;
    }
    return set;
}

uint64_t signals_caught(const struct process *process)
{
    return with_handler_between(process, IGNORING_HANDLER + 1, UINT64_MAX);
}

uint64_t signals_ignored(const struct process *process)
{
    return with_handler_between(process, IGNORING_HANDLER, IGNORING_HANDLER);
}

static long change_action(int signal, const struct signal_action *callers,
                          struct signal_action *callers_old, size_t mask_bytes)
{
    struct process *process = current_process();
    struct signal_action action;

    if (mask_bytes != sizeof action.mask)
        return -EINVAL;
    if (callers && posix_copy_in(&action, callers, sizeof action) < 0)
        return -EFAULT;
    if (!is_signal(signal) || (callers && SIGNAL_BIT(signal) & UNBLOCKABLE))
        return -EINVAL;
    const struct signal_action old = *action_of(process, signal);

    if (callers) {
        action.flags &= KNOWN_FLAGS;
        action.mask &= ~UNBLOCKABLE;
        *action_of(process, signal) = action;
        if (is_ignored(process, signal))
            pending_discard_everywhere(process, SIGNAL_BIT(signal));
    }
    return callers_old ? posix_copy_out(callers_old, &old, sizeof old) : 0;
}

POSIX_CALL(rt_sigaction,
           change_action((int)a, (struct signal_action *)b, (struct signal_action *)c, d));
