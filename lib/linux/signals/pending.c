#include "pending.h"

#include <errno.h>

#include "sets.h"

static uint64_t reserved; /* in the whole instance */

bool signals_reserve(const struct process *process)
{
    if (reserved >= process->limits[RLIMIT_SIGPENDING].rlim_cur)
        return false;
    reserved++;
    return true;
}

void signals_unreserve(void)
{
    reserved--;
}

static struct queued_signal *queued_at(struct list_node *node)
{
    return CONTAINER_OF(node, struct queued_signal, node);
}

static struct queued_signal *find_from(struct list_node *node, int signal)
{
    while (node && queued_at(node)->info.si_signo != signal)
        node = node->next;
    return node ? queued_at(node) : NULL;
}

void pending_link(struct pending_signals *pending, struct queued_signal *signal)
{
    list_append(&pending->queue, &signal->node);
    pending->set |= SIGNAL_BIT(signal->info.si_signo);
}

long pending_add(struct pending_signals *pending, const struct process *receiver,
                 const siginfo_t *info)
{
    const bool is_real_time = info->si_signo >= FIRST_REAL_TIME_SIGNAL;

    if (!is_real_time && pending->set & SIGNAL_BIT(info->si_signo))
        return 0;
    const bool is_allowed = reserved < receiver->limits[RLIMIT_SIGPENDING].rlim_cur ||
                            (!is_real_time && info->si_code >= 0);
    struct queued_signal *queued = is_allowed ? posix_allocate(sizeof *queued) : NULL;

    if (queued) {
        reserved++;
        queued->info = *info;
        pending_link(pending, queued);
    } else if (is_real_time && info->si_code != SI_USER) {
        return -EAGAIN;
    }
    pending->set |= SIGNAL_BIT(info->si_signo);
    return 0;
}

void signals_withdraw(struct queued_signal *signal)
{
    if (!signal->node.list)
        return;
    struct pending_signals *pending =
        CONTAINER_OF(signal->node.list, struct pending_signals, queue);

    list_remove(&signal->node);
    if (!find_from(pending->queue.first, signal->info.si_signo))
        pending->set &= ~SIGNAL_BIT(signal->info.si_signo);
}

/* For one that has left its queue. Without `info` nobody has taken it. */
static void see_off(struct queued_signal *signal, siginfo_t *info)
{
    if (signal->leave)
        signal->leave(signal, info != NULL);
    if (info)
        *info = signal->info;
    if (!signal->leave) {
        reserved--;
        posix_free(signal);
    }
}

bool pending_take(struct pending_signals *pending, uint64_t wanted, siginfo_t *info)
{
    const uint64_t ready = pending->set & wanted;

    if (!ready)
        return false;
    const int signal = __builtin_ctzll(ready & FAULTS ?: ready) + 1;
    struct queued_signal *queued = find_from(pending->queue.first, signal);

    if (queued) {
        signals_withdraw(queued);
        see_off(queued, info);
    } else {
        pending->set &= ~SIGNAL_BIT(signal);
        *info = (siginfo_t){.si_signo = signal, .si_code = SI_USER};
    }
    return true;
}

void pending_discard(struct pending_signals *pending, uint64_t unwanted)
{
    if (!(pending->set & unwanted))
        return;
    pending->set &= ~unwanted;
    for (struct list_node *each = pending->queue.first, *next; each; each = next) {
        next = each->next;
        if (SIGNAL_BIT(queued_at(each)->info.si_signo) & unwanted) {
            list_remove(each);
            see_off(queued_at(each), NULL);
        }
    }
}

void pending_discard_everywhere(struct process *process, uint64_t unwanted)
{
    pending_discard(&process->signals.pending, unwanted);
    FOR_EACH_TASK (task, process)
        pending_discard(&task->signals.pending, unwanted);
}

uint64_t pending_for(const struct task *task)
{
    return task->signals.pending.set | task->process->signals.pending.set;
}

bool pending_take_for(struct task *task, uint64_t wanted, siginfo_t *info)
{
    return pending_take(&task->signals.pending, wanted, info) ||
           pending_take(&task->process->signals.pending, wanted, info);
}
