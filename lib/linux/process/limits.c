/* A process's limits. */
#include "credentials.h"
#include "family.h"
#include "lib/linux/calls.h"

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

POSIX_CALL(getrlimit, b ? swap_limit(0, a, NULL, (void *)b) : -EFAULT);
POSIX_CALL(setrlimit, b ? swap_limit(0, a, (void *)b, NULL) : -EFAULT);
POSIX_CALL(prlimit64, swap_limit((pid_t)a, b, (void *)c, (void *)d));
