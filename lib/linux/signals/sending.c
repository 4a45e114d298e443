#include "sending.h"

#include "lib/linux/instance.h"
#include "pending.h"
#include "sets.h"
#include "signalfd.h"
#include "stops.h"

static bool accepts(const struct task *task, int signal)
{
    return (~task->signals.blocked | task->signals.awaited) & SIGNAL_BIT(signal) &&
           !process_dooms(task);
}

/* The first task if it can: an interpreter's other threads would only note the signal for that one.
 */
static struct task *choose(struct process *process, int signal)
{
    FOR_EACH (task, task, &process->tasks, family.in_process) {
        if (accepts(task, signal))
            return task;
    }
    return NULL;
}

void sending_pass_on(uint64_t signals)
{
    struct process *process = current_process();

    for (uint64_t left = signals & process->signals.pending.set; left; left &= left - 1) {
        struct task *task = choose(process, __builtin_ctzll(left) + 1);

        if (task) {
            task->signals.is_chosen = true;
            task_alert(task);
        }
    }
}

/* Does what a signal does even if it is blocked or ignored. Returns whether to queue it. */
static bool prepare(struct process *process, const struct task *task, int signal)
{
    if (process->is_ending || !process->tasks.first)
        return false;
    if (signal == SIGKILL) {
        process_end(process, SIGKILL);
        return false;
    }
    if (SIGNAL_BIT(signal) & STOPPING)
        pending_discard_everywhere(process, SIGNAL_BIT(SIGCONT));
    if (signal == SIGCONT) {
        pending_discard_everywhere(process, STOPPING);
        stops_continue(process);
    }
    if (!task)
        task = CONTAINER_OF(process->tasks.first, struct task, family.in_process);
    /* The action may change before it is unblocked. */
    return task->signals.blocked & SIGNAL_BIT(signal) || !is_ignored(process, signal);
}

/* Then no other task goes on in the meantime. A report or a trace needs the task that takes it. */
static bool ends_at_once(const struct task *taker, int signal)
{
    return action_of(taker->process, signal)->handler == DEFAULT_HANDLER &&
           !(SIGNAL_BIT(signal) & (HARMLESS | STOPPING | CRASHES | taker->signals.blocked)) &&
           !taker->process->signals.stop_signal && !linux_is_traced;
}

static void announce(struct process *process, struct task *task, struct task *likeliest, int signal)
{
    struct task *taker = task ?: likeliest;

    signalfd_announce(signal);
    if (!taker || !accepts(taker, signal))
        taker = task ? NULL : choose(process, signal);
    if (!taker)
        return;
    if (ends_at_once(taker, signal))
        process_end(process, signal);
    taker->signals.is_chosen |= !task;
    task_alert(taker);
}

static struct pending_signals *queue_of(struct process *process, struct task *task)
{
    return task ? &task->signals.pending : &process->signals.pending;
}

static long send(struct process *process, struct task *task, const siginfo_t *info)
{
    if (!prepare(process, task, info->si_signo))
        return 0;
    const long status = pending_add(queue_of(process, task), process, info);

    if (status == 0)
        announce(process, task, NULL, info->si_signo);
    return status;
}

long signals_send(struct process *process, const siginfo_t *info)
{
    return send(process, NULL, info);
}

long signals_send_to_task(struct task *task, const siginfo_t *info)
{
    return send(task->process, task, info);
}

void signals_send_to_group(struct group *group, int signal)
{
    const siginfo_t info = {.si_signo = signal, .si_code = SI_KERNEL};

    FOR_EACH (process, each, &group->processes, in_group)
        send(each, NULL, &info);
}

bool signals_post(struct queued_signal *signal, struct process *process, struct task *task,
                  struct task *likeliest)
{
    struct pending_signals *pending = queue_of(process, task);
    const int number = signal->info.si_signo;

    if (!prepare(process, task, number) ||
        (signal->info.si_code == SI_KERNEL && pending->set & SIGNAL_BIT(number)))
        return false;
    pending_link(pending, signal);
    announce(process, task, likeliest, number);
    return true;
}

siginfo_t sending_info(int signal, int code)
{
    siginfo_t info = {.si_signo = signal, .si_code = code};

    info.si_pid = current_process()->posix.id;
    info.si_uid = current_process()->posix.real_user;
    return info;
}

void posix_signal_broken_pipe(void)
{
    if (!current_process())
        return;
    const siginfo_t info = sending_info(SIGPIPE, SI_USER);

    signals_send_to_task(current_task(), &info);
}
