/* A process's limits, and its tasks' nice values. */
#include "credentials.h"
#include "family.h"
#include "lib/linux/calls.h"

enum {
    LEAST_NICE = -20,
    MOST_NICE = 19,
    /* getpriority and RLIMIT_NICE count down from this. */
    NICE_BASE = 20,
};

void set_first_limits(struct process *process)
{
    struct rlimit *limits = process->limits;

    for (int i = 0; i < RLIMIT_NLIMITS; i++)
        limits[i] = (struct rlimit){RLIM_INFINITY, RLIM_INFINITY};
    limits[RLIMIT_STACK].rlim_cur = 8 << 20;
    limits[RLIMIT_CORE].rlim_cur = 0;
    limits[RLIMIT_NOFILE] = (struct rlimit){1024, POSIX_MAX_DESCRIPTORS};
    limits[RLIMIT_NPROC] = limits[RLIMIT_SIGPENDING] = (struct rlimit){MAX_TASKS, MAX_TASKS};
    limits[RLIMIT_MEMLOCK] = (struct rlimit){8 << 20, 8 << 20};
    limits[RLIMIT_MSGQUEUE] = (struct rlimit){819200, 819200};
    limits[RLIMIT_NICE] = limits[RLIMIT_RTPRIO] = (struct rlimit){0, 0};
    process->posix.descriptor_limit = limits[RLIMIT_NOFILE].rlim_cur;
}

static bool may_see_limits(const struct process *process)
{
    const struct posix_process *its = &process->posix;
    const uid_t user = own_credentials()->users.real;
    const gid_t group = own_credentials()->groups.real;

    return process == current_process() || process_is_capable(CAP_SYS_RESOURCE) ||
           (its->real_user == user && its->user == user && its->saved_user == user &&
            its->real_group == group && its->group == group && its->saved_group == group);
}

static long set_limit(struct process *process, unsigned resource, struct rlimit wanted)
{
    if (wanted.rlim_cur > wanted.rlim_max)
        return -EINVAL;
    if ((resource == RLIMIT_NOFILE && wanted.rlim_max > POSIX_MAX_DESCRIPTORS) ||
        (wanted.rlim_max > process->limits[resource].rlim_max &&
         !process_is_capable(CAP_SYS_RESOURCE)))
        return -EPERM;
    process->limits[resource] = wanted;
    if (resource == RLIMIT_NOFILE)
        process->posix.descriptor_limit = wanted.rlim_cur;
    return resource == RLIMIT_CPU ? clocks_follow_cpu_limit(process) : 0;
}

static long swap_limit(pid_t id, unsigned resource, const void *callers_new, void *callers_old)
{
    struct rlimit wanted;

    if (callers_new && posix_copy_in(&wanted, callers_new, sizeof wanted) < 0)
        return -EFAULT;
    struct process *process = process_named(id);

    if (!process || !may_see_limits(process))
        return process ? -EPERM : -ESRCH;
    if (resource >= RLIMIT_NLIMITS)
        return -EINVAL;
    const struct rlimit before = process->limits[resource];
    const long status = callers_new ? set_limit(process, resource, wanted) : 0;

    return status == 0 && callers_old ? posix_copy_out(callers_old, &before, sizeof before)
                                      : status;
}

/* The result so far is -ESRCH at first. */
typedef long nice_step(struct task *task, int nice, long result);

static long most_favoured(struct task *task, int nice, long result)
{
    nice = NICE_BASE - task->schedule.nice;
    return nice > result ? nice : result;
}

static long set_nice(struct task *task, int nice, long result)
{
    const struct id_set *its = &task->family.credentials.users;
    const uid_t user = own_credentials()->users.effective;

    nice = nice < LEAST_NICE ? LEAST_NICE : nice > MOST_NICE ? MOST_NICE : nice;
    if (!process_is_capable(CAP_SYS_NICE)) {
        if (its->real != user && its->effective != user)
            return -EPERM;
        if (nice < task->schedule.nice &&
            (rlim_t)(NICE_BASE - nice) > task->process->limits[RLIMIT_NICE].rlim_cur)
            return -EACCES;
    }
    task->schedule.nice = nice;
    return result == -ESRCH ? 0 : result;
}

static long for_tasks(unsigned which, id_t who, int nice, nice_step *step)
{
    long result = -ESRCH;

    if (which > PRIO_USER)
        return -EINVAL;
    if (which == PRIO_PROCESS) {
        struct task *task = who ? process_find_task((pid_t)who) : current_task();

        return task ? step(task, nice, result) : result;
    }
    if (!who)
        who =
            which == PRIO_PGRP ? (id_t)current_process()->group->id : own_credentials()->users.real;
    FOR_EACH (process, process, &linux_processes, in_instance) {
        if (who != (which == PRIO_PGRP ? (id_t)process->group->id : process->posix.real_user))
            continue;
        for (struct list_node *each = process->tasks.first; each; each = each->next)
            result = step(CONTAINER_OF(each, struct task, family.in_process), nice, result);
    }
    return result;
}

POSIX_CALL(getrlimit, b ? swap_limit(0, a, NULL, (void *)b) : -EFAULT);
POSIX_CALL(setrlimit, b ? swap_limit(0, a, (void *)b, NULL) : -EFAULT);
POSIX_CALL(prlimit64, swap_limit((pid_t)a, b, (void *)c, (void *)d));
POSIX_CALL(getpriority, for_tasks(a, b, 0, most_favoured));
POSIX_CALL(setpriority, for_tasks(a, b, (int)c, set_nice));
