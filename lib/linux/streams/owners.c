/* A description's owner gets SIGURG for urgent data, and with O_ASYNC, SIGIO when it is ready. */
#include "lib/linux/calls.h"
#include "lib/linux/task.h"
#include "lib/linux/terminals.h"
#include "lib/posix/core/extensions.h"
#include "lib/posix/core/waits.h"
#include "lib/posix/sockets/common.h"

enum {
    EVERY_EVENT = POLLIN | POLLOUT | POLLPRI | POLLRDHUP,
};

/* It lies among the description's watchers, so no other description pays for it. */
struct owner {
    struct watcher watcher;
    struct description *description;
    struct f_owner_ex who;
    uid_t user, real_user; /* of whoever named it */
    int signal;            /* or 0 for a plain SIGIO */
    int descriptor;
    bool was_writable;
};

static bool may_signal(const struct owner *owner, const struct process *process)
{
    const struct posix_process *target = &process->posix;

    return owner->user == 0 || owner->user == target->real_user ||
           owner->user == target->saved_user || owner->real_user == target->real_user ||
           owner->real_user == target->saved_user;
}

/* A full queue gives a plain SIGIO, which tells the program to look for itself. */
static void send_to(const struct owner *owner, struct process *process, struct task *task,
                    const siginfo_t *info)
{
    const siginfo_t plain = {.si_signo = SIGIO, .si_code = SI_KERNEL};

    if (!process || !may_signal(owner, process))
        return;
    if (!info->si_signo ||
        (task ? signals_send_to_task(task, info) : signals_send(process, info)) < 0)
        task ? signals_send_to_task(task, &plain) : signals_send(process, &plain);
}

static void send_to_owner(const struct owner *owner, const siginfo_t *info)
{
    if (owner->who.type == F_OWNER_PID) {
        send_to(owner, process_find(owner->who.pid), NULL, info);
    } else if (owner->who.type == F_OWNER_TID) {
        struct task *task = process_find_task(owner->who.pid);

        send_to(owner, task ? task->process : NULL, task, info);
    } else {
        const struct group *group = process_find_group(owner->who.pid);

        for (struct list_node *each = group ? group->processes.first : NULL; each;
             each = each->next)
            send_to(owner, CONTAINER_OF(each, struct process, in_group), NULL, info);
    }
}

static bool is_writable(struct description *description)
{
    return (posix_readiness(description) & (POLLOUT | POLLHUP)) == POLLOUT;
}

/* The POLL_ code that Linux gives, or 0. A socket tells of room only after it has lacked some. */
static int reason_for(struct owner *owner, uint32_t events)
{
    struct description *description = owner->description;

    if (description->kind != &posix_socket_description)
        return events & (POLLIN | POLLHUP) ? POLL_IN : POLL_OUT;
    if (events & POLLERR && socket_of(description)->error)
        return POLL_ERR;
    if (events & (POLLIN | POLLHUP))
        return events & POLLHUP ? POLL_HUP : POLL_IN;
    if (!(events & POLLOUT) || (owner->was_writable && !socket_of(description)->has_lacked_room))
        return 0;
    owner->was_writable = true;
    socket_of(description)->has_lacked_room = false;
    return POLL_OUT;
}

/* Their POLL_ codes would be mistaken for codes of their own. */
static bool has_own_codes(int signal)
{
    return signal == SIGILL || signal == SIGFPE || signal == SIGSEGV || signal == SIGBUS ||
           signal == SIGTRAP || signal == SIGCHLD || signal == SIGSYS;
}

static void hear(struct watcher *watcher, uint32_t events)
{
    static const uint16_t BANDS[] = {
        [POLL_IN] = POLLIN | POLLRDNORM,
        [POLL_OUT] = POLLOUT | POLLWRNORM | POLLWRBAND,
        [POLL_ERR] = POLLERR,
        [POLL_HUP] = POLLHUP | POLLERR,
    };
    struct owner *owner = CONTAINER_OF(watcher, struct owner, watcher);

    if (events == 0) {
        posix_free(owner);
        return;
    }
    if (events == POLLPRI) {
        if (owner->who.pid)
            send_to_owner(owner, &(siginfo_t){.si_signo = SIGURG, .si_code = SI_KERNEL});
        return;
    }
    const int reason = owner->description->flags & O_ASYNC ? reason_for(owner, events) : 0;
    siginfo_t info = {.si_signo = owner->signal,
                      .si_code = has_own_codes(owner->signal) ? SI_SIGIO : reason};

    info.si_band = BANDS[reason];
    info.si_fd = owner->descriptor;
    if (reason && owner->who.pid)
        send_to_owner(owner, &info);
}

static struct owner *find_owner(const struct description *description)
{
    for (struct list_node *each = description->watchers.first; each; each = each->next)
        if (CONTAINER_OF(each, struct watcher, node)->notify == hear)
            return CONTAINER_OF(each, struct owner, watcher.node);
    return NULL;
}

/* NULL without memory. */
static struct owner *make_owner(struct description *description)
{
    struct owner *owner = find_owner(description);

    if (!owner && (owner = posix_allocate(sizeof *owner))) {
        owner->watcher = (struct watcher){.interest = EVERY_EVENT, .notify = hear};
        owner->description = description;
        list_append(&description->watchers, &owner->watcher.node);
    }
    return owner;
}

static long set_owner(struct description *description, struct f_owner_ex who)
{
    if (who.type != F_OWNER_TID && who.type != F_OWNER_PID && who.type != F_OWNER_PGRP)
        return -EINVAL;
    if (who.pid && !process_find(who.pid) && !process_find_task(who.pid) &&
        !process_find_group(who.pid))
        return -ESRCH;
    struct owner *owner = make_owner(description);

    if (!owner)
        return -ENOMEM;
    owner->who = who;
    owner->user = posix_current()->user;
    owner->real_user = posix_current()->real_user;
    return 0;
}

/* One that has gone shows as 0. */
static struct f_owner_ex get_owner(const struct description *description)
{
    const struct owner *owner = find_owner(description);
    struct f_owner_ex who = owner ? owner->who : (struct f_owner_ex){F_OWNER_TID, 0};

    if (who.type == F_OWNER_PGRP  ? !process_find_group(who.pid)
        : who.type == F_OWNER_PID ? !process_find(who.pid)
                                  : !process_find_task(who.pid))
        who.pid = 0;
    return who;
}

long posix_control_owner(struct description *description, int command, long argument)
{
    const int number = (int)argument;
    struct f_owner_ex who = get_owner(description);
    struct owner *owner;

    switch (command) {
    case F_SETOWN:
        if (number == INT32_MIN)
            return -EINVAL;
        return set_owner(description, number < 0 ? (struct f_owner_ex){F_OWNER_PGRP, -number}
                                                 : (struct f_owner_ex){F_OWNER_PID, number});
    case F_GETOWN:
        return who.type == F_OWNER_PGRP ? -who.pid : who.pid;
    case F_SETOWN_EX:
        return posix_copy_in(&who, (void *)argument, sizeof who) < 0 ? -EFAULT
                                                                     : set_owner(description, who);
    case F_GETOWN_EX:
        return posix_copy_out((void *)argument, &who, sizeof who);
    case F_SETSIG:
        if (number < 0 || number >= _NSIG)
            return -EINVAL;
        if (!(owner = make_owner(description)))
            return -ENOMEM;
        owner->signal = number;
        return 0;
    default:
        return (owner = find_owner(description)) ? owner->signal : 0;
    }
}

/* An eventfd and its like send no signal. A terminal's goes to its foreground, unless it has an
 * owner. */
long posix_toggle_async(struct description *description, int descriptor)
{
    if (description->kind->is_anonymous)
        return 0;
    struct owner *owner = make_owner(description);
    const struct terminal *terminal = terminals_of(description);

    if (!owner)
        return -ENOMEM;
    description->flags ^= O_ASYNC;
    owner->descriptor = descriptor;
    owner->was_writable = is_writable(description);
    if (terminal && description->flags & O_ASYNC && !owner->who.pid) {
        const pid_t foreground = terminals_foreground(terminal);

        set_owner(description, foreground ? (struct f_owner_ex){F_OWNER_PGRP, foreground}
                                          : (struct f_owner_ex){F_OWNER_PID, posix_current()->id});
    }
    return 0;
}
