/* How a parent learns that its children have ended, stopped or gone on. */
#include <sys/wait.h>

#include "family.h"
#include "lib/linux/calls.h"
#include "lib/posix/core/times.h"
#include "lib/posix/core/waits.h"

enum {
    STOPPED = 0x7f,
    CONTINUED = 0xffff,
    LINUX_OPTIONS = __WNOTHREAD | __WCLONE | __WALL,
};

struct search {
    idtype_t type; /* P_ALL, P_PID or P_PGID */
    pid_t id;
    unsigned options;
};

static int news_of(const struct process *child)
{
    return is_zombie(child) ? child->status : child->change;
}

static siginfo_t describe_news(const struct process *child, int signal)
{
    const int status = news_of(child);
    siginfo_t info = {.si_signo = signal};

    info.si_pid = child->posix.id;
    info.si_uid = is_zombie(child) ? child->user_at_end : child->posix.real_user;
    if (status == CONTINUED) {
        info.si_code = CLD_CONTINUED;
        info.si_status = SIGCONT;
    } else if (WIFSIGNALED(status) && !WIFSTOPPED(status)) {
        info.si_code = WCOREDUMP(status) ? CLD_DUMPED : CLD_KILLED;
        info.si_status = WTERMSIG(status);
    } else {
        info.si_code = WIFEXITED(status) ? CLD_EXITED : CLD_STOPPED;
        info.si_status = WEXITSTATUS(status);
    }
    return info;
}

static void tell_parent(struct process *child, int signal)
{
    struct process *parent = child->parent;

    list_append(&parent->changed_children, &child->in_changed);
    if (signal && !parent->is_ending) {
        siginfo_t info = describe_news(child, signal);

        info.si_utime = process_cpu_time(child) / (POSIX_SECOND / CLOCK_TICKS_PER_SECOND);
        signals_send(parent, &info);
    }
    posix_wake_all(&parent->waiters);
}

void report_end(struct process *zombie)
{
    const bool is_unwanted = zombie->end_signal == SIGCHLD && signals_reap_children(zombie->parent);

    tell_parent(zombie, zombie->end_signal);
    if (is_unwanted)
        remove_process(zombie);
}

void process_report_change(struct process *process, int signal)
{
    if (process->is_ending || !process->parent)
        return;
    process->change = signal == SIGCONT ? CONTINUED : signal << 8 | STOPPED;
    tell_parent(process, signals_hear_of_stops(process->parent) ? SIGCHLD : 0);
}

/* A zombie can only be waited for by its end. */
static bool is_sought(const struct process *child, const struct search *search)
{
    return (search->type != P_PGID || child->group->id == search->id) &&
           (!is_zombie(child) || search->options & WEXITED) &&
           (search->options & __WALL ||
            (child->end_signal != SIGCHLD) == !!(search->options & __WCLONE));
}

static bool has_news(const struct process *child, const struct search *search)
{
    return is_zombie(child) ||
           (child->change &&
            search->options & (child->change == CONTINUED ? WCONTINUED : WSTOPPED));
}

/* 0, with NULL if no such child has news; or -ECHILD. */
static long look(const struct search *search, struct process **found)
{
    const struct process *self = current_process();

    *found = NULL;
    if (search->type == P_PID) {
        struct process *child = process_find(search->id);

        if (!child || child->parent != self || !is_sought(child, search))
            return -ECHILD;
        *found = has_news(child, search) ? child : NULL;
        return 0;
    }
    FOR_EACH (process, child, &self->changed_children, in_changed) {
        if (is_sought(child, search) && has_news(child, search)) {
            *found = child;
            return 0;
        }
    }
    FOR_EACH (process, child, &self->children, in_parent)
        if (is_sought(child, search))
            return 0;
    return -ECHILD;
}

static long await_news(const struct search *search, struct process **found)
{
    long status;

    while ((status = look(search, found)) == 0 && !*found && !(search->options & WNOHANG))
        if ((status = posix_wait_in(&current_process()->waiters, POSIX_FOREVER)) < 0)
            break;
    return status;
}

static long take_news(struct process *child, const struct search *search, struct rusage *usage)
{
    const long status = give_usage(child, usage);

    if (search->options & WNOWAIT)
        return status;
    if (is_zombie(child)) {
        tally_child(child->parent, child);
        remove_process(child);
    } else {
        child->change = 0;
        list_remove(&child->in_changed);
    }
    return status;
}

static long wait_for_status(pid_t which, int *callers, unsigned options, struct rusage *usage)
{
    const struct search search = {which == -1 ? P_ALL
                                  : which > 0 ? P_PID
                                              : P_PGID,
                                  which > 0 ? which
                                  : which   ? (pid_t) - (uint32_t)which
                                            : current_process()->group->id,
                                  options | WEXITED};
    struct process *child;

    if (options & ~(WNOHANG | WUNTRACED | WCONTINUED | LINUX_OPTIONS))
        return -EINVAL;
    if (which == INT32_MIN)
        return -ESRCH;
    const long status = await_news(&search, &child);

    if (status < 0 || !child)
        return status;
    const int news = news_of(child);
    const pid_t id = child->posix.id;

    if (take_news(child, &search, usage) < 0 ||
        (callers && posix_copy_out(callers, &news, sizeof news) < 0))
        return -EFAULT;
    return id;
}

static long seek_by_handle(struct search *search)
{
    struct process *child;
    const long status = process_of_descriptor(search->id, &child);

    if (status < 0)
        return status == -ESRCH ? -ECHILD : status;
    if (POSIX_WITH(posix_get(search->id), it->flags & O_NONBLOCK))
        search->options |= WNOHANG;
    search->type = P_PID;
    search->id = child->posix.id;
    return 0;
}

static long check_search(struct search *search)
{
    const unsigned changes = WEXITED | WSTOPPED | WCONTINUED;

    if (search->options & ~(changes | WNOHANG | WNOWAIT | LINUX_OPTIONS) ||
        !(search->options & changes) || search->type > P_PIDFD ||
        (search->type != P_ALL && search->id < (search->type == P_PID)))
        return -EINVAL;
    if (search->type == P_PGID && !search->id)
        search->id = current_process()->group->id;
    return search->type == P_PIDFD ? seek_by_handle(search) : 0;
}

static long wait_for_info(struct search search, siginfo_t *callers, struct rusage *usage)
{
    const bool may_wait = !(search.options & WNOHANG);
    struct process *child = NULL;
    siginfo_t info = {0};
    long status = check_search(&search);

    if (status == 0)
        status = await_news(&search, &child);
    if (child) {
        info = describe_news(child, SIGCHLD);
        status = take_news(child, &search, usage);
    } else if (status == 0 && may_wait) {
        status = -EAGAIN;
    }
    const size_t bytes = offsetof(siginfo_t, si_status) + sizeof info.si_status;

    return callers && posix_copy_out(callers, &info, bytes) < 0 ? -EFAULT : status;
}

POSIX_CALL(wait4, wait_for_status((pid_t)a, (int *)b, c, (struct rusage *)d));
POSIX_CALL(waitid,
           wait_for_info((struct search){a, (pid_t)b, d}, (siginfo_t *)c, (struct rusage *)e));
