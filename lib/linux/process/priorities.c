/* Nice values, and priorities for disks. */
#include "credentials.h"
#include "family.h"
#include "lib/linux/calls.h"

enum {
    LEAST_NICE = -20,
    MOST_NICE = 19,
    /* getpriority and RLIMIT_NICE count down from this. */
    NICE_BASE = 20,
    DISK_CLASS_SHIFT = 13,
    DISK_REAL_TIME = 1,
    DISK_IDLE = 3,
};

/* The result so far is -ESRCH at first. */
typedef long task_step(struct task *task, int value, long result);

static long most_favoured(struct task *task, int nice, long result)
{
    nice = NICE_BASE - task->schedule.nice;
    return nice > result ? nice : result;
}

static bool may_change(const struct task *task)
{
    const struct id_set *its = &task->family.credentials.users;
    const uid_t user = own_credentials()->users.effective;

    return its->real == user || its->effective == user || process_is_capable(CAP_SYS_NICE);
}

static long set_nice(struct task *task, int nice, long result)
{
    nice = nice < LEAST_NICE ? LEAST_NICE : nice > MOST_NICE ? MOST_NICE : nice;
    if (!may_change(task))
        return -EPERM;
    if (nice < task->schedule.nice && !process_is_capable(CAP_SYS_NICE) &&
        (rlim_t)(NICE_BASE - nice) > task->process->limits[RLIMIT_NICE].rlim_cur)
        return -EACCES;
    task->schedule.nice = nice;
    return result == -ESRCH ? 0 : result;
}

static long first_for_disks(struct task *task, int unused, long result)
{
    (void)unused;
    return result < 0 || task->family.disk_priority < result ? task->family.disk_priority : result;
}

/* It is only kept, as on a Linux whose files are all in memory. */
static long set_for_disks(struct task *task, int priority, long result)
{
    const unsigned class = (unsigned)priority >> DISK_CLASS_SHIFT;

    if (class > DISK_IDLE || (!class && priority))
        return -EINVAL;
    if (!may_change(task) || (class == DISK_REAL_TIME && !process_is_capable(CAP_SYS_NICE)))
        return -EPERM;
    task->family.disk_priority = priority;
    return result == -ESRCH ? 0 : result;
}

static long for_tasks(unsigned which, id_t who, int value, task_step *step)
{
    long result = -ESRCH;

    if (which > PRIO_USER)
        return -EINVAL;
    if (which == PRIO_PROCESS) {
        struct task *task = who ? process_find_task((pid_t)who) : current_task();

        return task ? step(task, value, result) : result;
    }
    if (!who)
        who =
            which == PRIO_PGRP ? (id_t)current_process()->group->id : own_credentials()->users.real;
    FOR_EACH (process, process, &linux_processes, in_instance) {
        if (who != (which == PRIO_PGRP ? (id_t)process->group->id : process->posix.real_user))
            continue;
        for (struct list_node *each = process->tasks.first; each; each = each->next)
            result = step(CONTAINER_OF(each, struct task, family.in_process), value, result);
    }
    return result;
}

POSIX_CALL(getpriority, for_tasks(a, b, 0, most_favoured));
POSIX_CALL(setpriority, for_tasks(a, b, (int)c, set_nice));
/* These count `which` from 1. */
POSIX_CALL(ioprio_get, for_tasks(a - 1, b, 0, first_for_disks));
POSIX_CALL(ioprio_set, for_tasks(a - 1, b, (int)c, set_for_disks));
