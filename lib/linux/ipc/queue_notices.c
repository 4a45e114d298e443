/* mq_notify. */
#include "lib/linux/calls.h"
#include "lib/linux/interfaces.h"
#include "queue.h"

/* The last byte of a cookie that comes back. */
enum outcome {
    HAS_COME = 1,
    WAS_CANCELLED = 2,
};

static void end_notice(struct notice *notice, enum outcome outcome)
{
    if (notice->socket) {
        notice->cookie[COOKIE_BYTES - 1] = outcome;
        linux_tell_netlink(notice->socket, notice->cookie, COOKIE_BYTES);
        posix_put(notice->socket);
    }
    *notice = (struct notice){0};
}

void queue_give_notice(struct queue *queue)
{
    struct notice *notice = &queue->notice;
    struct process *process = notice->process ? process_find(notice->process) : NULL;

    if (process && notice->manner == SIGEV_SIGNAL && notice->signal) {
        siginfo_t info = {.si_signo = notice->signal, .si_code = SI_MESGQ};

        info.si_pid = posix_current()->id;
        info.si_uid = posix_current()->real_user;
        info.si_value = notice->value;
        signals_send(process, &info);
    }
    end_notice(notice, HAS_COME);
}

void queue_cancel_notice(struct queue *queue)
{
    if (queue->notice.process == posix_current()->id)
        end_notice(&queue->notice, WAS_CANCELLED);
}

static long load(struct notice *notice, const void *callers)
{
    struct sigevent event;

    if (posix_copy_in(&event, callers, sizeof event) < 0)
        return -EFAULT;
    *notice = (struct notice){.process = posix_current()->id,
                              .manner = event.sigev_notify,
                              .signal = event.sigev_signo,
                              .value = event.sigev_value};
    if (notice->manner == SIGEV_SIGNAL)
        return (unsigned)notice->signal < _NSIG ? 0 : -EINVAL;
    if (notice->manner != SIGEV_THREAD)
        return notice->manner == SIGEV_NONE ? 0 : -EINVAL;
    if (posix_copy_in(notice->cookie, notice->value.sival_ptr, COOKIE_BYTES) < 0)
        return -EFAULT;
    if (!(notice->socket = posix_get(notice->signal)))
        return -EBADF;
    return linux_is_netlink(notice->socket) ? 0 : -EINVAL;
}

static long enter(struct queue *queue, const struct notice *notice)
{
    if (!notice->process)
        queue_cancel_notice(queue);
    else if (queue->notice.process)
        return -EBUSY;
    else
        queue->notice = *notice;
    return 0;
}

static long ask(int descriptor, const void *callers)
{
    struct notice notice = {0};
    long status = callers ? load(&notice, callers) : 0;

    if (status == 0)
        status = WITH_QUEUE(descriptor, enter(queue_behind(it), &notice));
    if (status < 0 && notice.socket)
        posix_put(notice.socket);
    return status;
}

POSIX_CALL(mq_notify, ask((int)a, (void *)b));
