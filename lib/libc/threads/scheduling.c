/*
 * POSIX's scheduling calls for a process, which musl leaves as stubs. As with glibc, they act on
 * one thread. They are weak, since a program may bring its own.
 */
#include <sched.h>

#include "lib/libc/life.h"
#include "lib/libc/linux.h"
#include "lib/libc/musl.h"
#include "lib/libc/thread_state.h"

static int call_for(pid_t id, long number, long a, long b)
{
    if (id < 0)
        return (int)__syscall_ret(-EINVAL);
    if (id != 0 && id != janus_process_id() && id != own_tid() && !janus_own_thread(id))
        return (int)__syscall_ret(-ESRCH);
    return (int)syscall(number, id, a, b);
}

weak int sched_setscheduler(pid_t id, int policy, const struct sched_param *parameter)
{
    return call_for(id, SYS_sched_setscheduler, policy, (long)parameter);
}

weak int sched_getscheduler(pid_t id)
{
    return call_for(id, SYS_sched_getscheduler, 0, 0);
}

weak int sched_setparam(pid_t id, const struct sched_param *parameter)
{
    return call_for(id, SYS_sched_setparam, (long)parameter, 0);
}

weak int sched_getparam(pid_t id, struct sched_param *parameter)
{
    return call_for(id, SYS_sched_getparam, (long)parameter, 0);
}
