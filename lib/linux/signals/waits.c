/* The calls that wait for a signal. */
#include "lib/linux/calls.h"
#include "lib/posix/core/times.h"
#include "masks.h"
#include "pending.h"
#include "sending.h"
#include "sets.h"

static long await_any(void)
{
    while (task_sleep(POSIX_FOREVER) != -EINTR)
        continue;
    return -EINTR;
}

static long suspend(const uint64_t *callers, size_t bytes)
{
    uint64_t mask;
    const long status = masks_read(&mask, callers, bytes);

    if (status < 0)
        return status;
    const uint64_t before = posix_set_signal_mask(mask);

    await_any();
    posix_restore_signal_mask(before);
    return -EINTR;
}

static long take_by(uint64_t wanted, uint64_t deadline, siginfo_t *info)
{
    struct task *self = current_task();
    long status = deadline ? 0 : -ETIMEDOUT;
    bool has_taken;

    self->signals.awaited = wanted;
    while (!(has_taken = pending_take_for(self, wanted, info)) && status == 0)
        status = task_sleep(deadline);
    self->signals.awaited = 0;
    sending_pass_on(wanted & self->signals.blocked);
    return has_taken ? info->si_signo : status == -ETIMEDOUT ? -EAGAIN : status;
}

static long await_one_of(const uint64_t *callers_set, siginfo_t *callers_info,
                         const struct timespec *callers_timeout, size_t bytes)
{
    uint64_t wanted, deadline = POSIX_FOREVER;
    struct timespec span;
    siginfo_t info;
    long result = masks_read(&wanted, callers_set, bytes);

    if (result < 0)
        return result;
    if (callers_timeout) {
        if (posix_copy_in(&span, callers_timeout, sizeof span) < 0)
            return -EFAULT;
        if (!posix_is_valid_time(&span))
            return -EINVAL;
        deadline = posix_deadline_after(posix_nanoseconds(&span));
    }
    result = take_by(wanted, deadline, &info);
    if (result > 0 && callers_info && posix_copy_out(callers_info, &info, sizeof info) < 0)
        return -EFAULT;
    return result;
}

POSIX_CALL(pause, await_any());
POSIX_CALL(rt_sigsuspend, suspend((uint64_t *)a, b));
POSIX_CALL(rt_sigtimedwait, await_one_of((uint64_t *)a, (siginfo_t *)b, (struct timespec *)c, d));
