#include "stops.h"

#include "sets.h"

void stops_begin(int signal)
{
    struct process *process = current_process();

    /* No shell would let an orphan go on. */
    if (process->signals.stop_signal ||
        (signal != SIGSTOP && process_group_is_orphaned(process->group)))
        return;
    process->signals.stop_signal = signal;
    FOR_EACH (task, task, &process->tasks, family.in_process) {
        task->signals.has_yet_to_stop = true;
        process->signals.tasks_to_stop++;
        task_alert(task);
    }
}

void stops_count_off(struct task *task)
{
    struct process *process = task->process;

    if (!task->signals.has_yet_to_stop)
        return;
    task->signals.has_yet_to_stop = false;
    if (--process->signals.tasks_to_stop == 0 && !process->is_ending) {
        process->signals.is_stopped = true;
        process_report_change(process, process->signals.stop_signal);
    }
}

void stops_stand_still(void)
{
    struct task *self = current_task();

    stops_count_off(self);
    self->signals.is_stopped = true;
    task_sleep(POSIX_FOREVER);
    self->signals.is_stopped = false;
}

void stops_continue(struct process *process)
{
    const bool was_stopped = process->signals.is_stopped;

    if (!process->signals.stop_signal)
        return;
    process->signals.stop_signal = 0;
    process->signals.tasks_to_stop = 0;
    process->signals.is_stopped = false;
    FOR_EACH (task, task, &process->tasks, family.in_process) {
        task->signals.has_yet_to_stop = false;
        if (task->signals.is_stopped)
            task_wake(task);
    }
    if (was_stopped)
        process_report_change(process, SIGCONT);
}
