/* Which session a terminal controls, and which of its groups is in the foreground. */
#include "lib/linux/calls.h"
#include "lib/linux/task.h"
#include "terminal.h"

static struct session *own_session(void)
{
    return current_process()->group->session;
}

static bool leads_session(const struct process *process)
{
    return process->group->session->id == process->posix.id;
}

struct terminal *terminal_of_caller(void)
{
    const struct process *process = current_process();

    return process && !process->has_left_terminal ? process->group->session->terminal : NULL;
}

static void signal_group(pid_t id, int signal)
{
    struct group *group = id ? process_find_group(id) : NULL;

    if (group)
        signals_send_to_group(group, signal);
}

void terminal_signal_foreground(struct terminal *terminal, int signal)
{
    signal_group(terminal->foreground, signal);
}

long terminal_check_foreground(struct terminal *terminal, int signal)
{
    if (terminal_of_caller() != terminal || current_process()->group->id == terminal->foreground)
        return 0;
    if (signals_is_spurned(signal))
        return signal == SIGTTIN ? -EIO : 0;
    if (process_group_is_orphaned(current_process()->group))
        return -EIO;
    signals_send_to_group(current_process()->group, signal);
    return POSIX_RESTART;
}

static void detach(struct terminal *terminal)
{
    if (terminal->session)
        terminal->session->terminal = NULL;
    terminal->session = NULL;
    terminal->foreground = 0;
}

static void attach(struct terminal *terminal)
{
    detach(terminal);
    terminal->session = own_session();
    terminal->session->terminal = terminal;
    terminal->session->last_foreground = 0;
    terminal->foreground = current_process()->group->id;
    current_process()->has_left_terminal = false;
}

void terminal_offer_control(struct terminal *terminal)
{
    if (leads_session(current_process()) && !own_session()->terminal && !terminal->session)
        attach(terminal);
}

/* The foreground hears of it only when the leader ends. */
void terminal_hang_up_session(struct terminal *terminal)
{
    struct process *leader = terminal->session ? process_find(terminal->session->id) : NULL;

    if (leader) {
        terminal->session->last_foreground = terminal->foreground;
        signals_send(leader, &(siginfo_t){.si_signo = SIGHUP, .si_code = SI_KERNEL});
        signals_send(leader, &(siginfo_t){.si_signo = SIGCONT, .si_code = SI_KERNEL});
    }
    detach(terminal);
}

void terminals_end_process(struct process *process)
{
    struct session *session = process->group->session;

    if (!leads_session(process))
        return;
    if (session->terminal) {
        terminal_signal_foreground(session->terminal, SIGHUP);
        detach(session->terminal);
    }
    signal_group(session->last_foreground, SIGHUP);
    signal_group(session->last_foreground, SIGCONT);
}

static long take_control(struct description *side, bool steals)
{
    struct terminal *terminal = side_of(side)->terminal;

    if (leads_session(current_process()) && terminal->session == own_session())
        return 0;
    if (!leads_session(current_process()) || own_session()->terminal)
        return -EPERM;
    if (!posix_is_privileged() && ((side->flags & O_WRONLY) || terminal->session))
        return -EPERM;
    if (terminal->session && !steals)
        return -EPERM;
    attach(terminal);
    return 0;
}

static long give_up_control(struct terminal *terminal)
{
    if (terminal_of_caller() != terminal)
        return -ENOTTY;
    if (!leads_session(current_process())) {
        current_process()->has_left_terminal = true;
        return 0;
    }
    terminal_signal_foreground(terminal, SIGHUP);
    terminal_signal_foreground(terminal, SIGCONT);
    detach(terminal);
    return 0;
}

static long set_foreground(struct terminal *terminal, const pid_t *callers)
{
    const long status = terminal_check_foreground(terminal, SIGTTOU);
    pid_t id;

    if (status < 0)
        return status == -EIO ? -ENOTTY : status;
    if (posix_copy_in(&id, callers, sizeof id) < 0)
        return -EFAULT;
    if (id < 0)
        return -EINVAL;
    if (terminal_of_caller() != terminal)
        return -ENOTTY;
    const struct group *group = process_find_group(id);
    const struct process *process = process_find(id);

    /* A shell may name a child that has yet to make its group. */
    if (!group && !process)
        return -ESRCH;
    if ((group ? group : process->group)->session != own_session())
        return -EPERM;
    terminal->foreground = id;
    return 0;
}

long terminal_control_jobs(struct description *side, unsigned request, void *callers)
{
    struct terminal *terminal = side_of(side)->terminal;
    const bool may_ask = is_master(side) || terminal_of_caller() == terminal;

    switch (request) {
    case TIOCSCTTY:
        return take_control(side, (int)(uintptr_t)callers == 1);
    case TIOCNOTTY:
        return is_master(side) ? -ENOTTY : give_up_control(terminal);
    case TIOCSPGRP:
        return set_foreground(terminal, callers);
    case TIOCGPGRP:
        return may_ask ? posix_copy_out(callers, &terminal->foreground, sizeof(pid_t)) : -ENOTTY;
    case TIOCGSID:
        return may_ask && terminal->session
                   ? posix_copy_out(callers, &terminal->session->id, sizeof(pid_t))
                   : -ENOTTY;
    default:
        return -ENOTTY;
    }
}

pid_t terminals_foreground(const struct terminal *terminal)
{
    return terminal->foreground;
}
