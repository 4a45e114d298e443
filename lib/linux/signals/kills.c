/* The calls that send a signal. */
#include "lib/linux/calls.h"
#include "sending.h"
#include "sets.h"

enum {
    KEPT_INFO_BYTES = 48, /* Linux passes on no more of a siginfo */
};

static bool may_signal(const struct process *target, int signal)
{
    const struct process *self = current_process();
    const struct id_set *from = &current_task()->family.credentials.users;
    const struct posix_process *to = &target->posix;

    return self == target || process_is_capable(CAP_KILL) || from->effective == to->real_user ||
           from->effective == to->saved_user || from->real == to->real_user ||
           from->real == to->saved_user ||
           (signal == SIGCONT && self->group->session == target->group->session);
}

/* To the task if there is one. Signal 0 only makes the checks. */
static long send_checked(struct process *process, struct task *task, const siginfo_t *info)
{
    if (!process)
        return -ESRCH;
    if (info->si_signo && !is_signal(info->si_signo))
        return -EINVAL;
    if (!may_signal(process, info->si_signo))
        return -EPERM;
    if (!info->si_signo)
        return 0;
    return task ? signals_send_to_task(task, info) : signals_send(process, info);
}

/* The id of any of its tasks will do. */
static struct process *find_process(pid_t id)
{
    const struct task *task = process_find_task(id);

    return task ? task->process : process_find(id);
}

static long kill_group(const struct group *group, const siginfo_t *info)
{
    long result = -ESRCH;

    for (struct list_node *each = group ? group->processes.first : NULL; each; each = each->next) {
        const long status = send_checked(CONTAINER_OF(each, struct process, in_group), NULL, info);

        result = result == 0 ? 0 : status;
    }
    return result;
}

static long kill_all(const siginfo_t *info)
{
    long result = -ESRCH;

    FOR_EACH (process, process, &linux_processes, in_instance) {
        if (process->parent && process != current_process())
            result = send_checked(process, NULL, info) == -EINVAL ? -EINVAL : 0;
    }
    return result;
}

static long kill_some(pid_t id, int signal)
{
    const siginfo_t info = sending_info(signal, SI_USER);

    if (id > 0)
        return send_checked(find_process(id), NULL, &info);
    if (id == -1)
        return kill_all(&info);
    if (id == INT32_MIN)
        return -ESRCH;
    return kill_group(id ? process_find_group(-id) : current_process()->group, &info);
}

/* A `process` of 0 stands for any. */
static long send_to_thread(pid_t process, pid_t id, const siginfo_t *info)
{
    struct task *task = process_find_task(id);

    if (task && (!process || task->process->posix.id == process))
        return send_checked(task->process, task, info);
    /* A first thread that has ended stays until its process is waited for, and takes nothing. */
    if (task || (process && process != id) || !process_find(id))
        return -ESRCH;
    if (info->si_signo && !is_signal(info->si_signo))
        return -EINVAL;
    return may_signal(process_find(id), info->si_signo) ? 0 : -EPERM;
}

static long kill_thread(pid_t process, pid_t id, int signal)
{
    const siginfo_t info = sending_info(signal, SI_TKILL);

    return id <= 0 ? -EINVAL : send_to_thread(process, id, &info);
}

/* Only to itself may a task pose as the kernel, or as kill. */
static long read_info(siginfo_t *info, const siginfo_t *callers, pid_t receiver)
{
    *info = (siginfo_t){0};
    if (posix_copy_in(info, callers, KEPT_INFO_BYTES) < 0)
        return -EFAULT;
    const bool poses = info->si_code >= 0 || info->si_code == SI_TKILL;

    return poses && receiver != current_task()->id ? -EPERM : 0;
}

static long queue_for_process(pid_t id, int signal, const siginfo_t *callers)
{
    siginfo_t info;
    const long status = read_info(&info, callers, id);

    info.si_signo = signal;
    return status ?: send_checked(id > 0 ? find_process(id) : NULL, NULL, &info);
}

static long queue_for_thread(pid_t process, pid_t id, int signal, const siginfo_t *callers)
{
    siginfo_t info;
    const long status = read_info(&info, callers, id);

    if (status != -EFAULT && (process <= 0 || id <= 0))
        return -EINVAL;
    info.si_signo = signal;
    return status ?: send_to_thread(process, id, &info);
}

long signals_send_as_caller(struct process *process, int signal, const siginfo_t *callers)
{
    siginfo_t info = sending_info(signal, SI_USER);
    const long status = callers ? read_info(&info, callers, process->posix.id) : 0;

    if (status != -EFAULT && info.si_signo != signal)
        return -EINVAL;
    return status ?: send_checked(process, NULL, &info);
}

POSIX_CALL(kill, kill_some((pid_t)a, (int)b));
POSIX_CALL(tkill, kill_thread(0, (pid_t)a, (int)b));
POSIX_CALL(tgkill, (pid_t)a <= 0 ? -EINVAL : kill_thread((pid_t)a, (pid_t)b, (int)c));
POSIX_CALL(rt_sigqueueinfo, queue_for_process((pid_t)a, (int)b, (siginfo_t *)c));
POSIX_CALL(rt_tgsigqueueinfo, queue_for_thread((pid_t)a, (pid_t)b, (int)c, (siginfo_t *)d));
