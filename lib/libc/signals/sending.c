/* kill and its kin, and the way to the other calls. Signals never leave the component. */
#include "lib/libc/life.h"
#include "lib/libc/linux.h"
#include "lib/libc/memory/trim.h"
#include "state.h"

/* `tid` is 0 for the component. */
static long try_to_send(int tid, struct signal_facts signal)
{
    struct queued_signal entry = {.facts = signal};
    struct thread_state *self = own_state();
    long status = 0;

    if (signal.number < 0 || signal.number >= _NSIG)
        return -EINVAL;
    if (signal.number == SIGSTOP)
        return -ENOTSUP;
    janus_lock_signals();
    struct thread_state *target = tid == own_tid() ? self : tid ? janus_own_thread(tid) : NULL;

    /* A caller's thread takes no signals for the server, but runs the handlers of those it sends.
     */
    if (!tid && signal.number && !self->signals.takes_shared &&
        janus_signals.handled & ~self->signals.blocked & signal_bit(signal.number))
        target = self;
    if (tid && !target)
        status = -ESRCH;
    else if (signal.number == SIGKILL)
        status = janus_post_signal(self, &entry);
    else if (signal.number)
        status = janus_post_signal(target, &entry);
    janus_unlock_signals();
    return status;
}

/* Idle workers may hold the page for the queue, and cannot be ended under the lock. */
static long send(int tid, struct signal_facts signal)
{
    long status = try_to_send(tid, signal);

    if (status != -EAGAIN)
        return status;
    janus_end_idle_workers();
    return try_to_send(tid, signal);
}

long janus_linux_tkill(int tid, int number)
{
    if (tid <= 0)
        return -EINVAL;
    /* pthread_cancel has set the thread's flag, so it only needs to look. */
    if (number == SIGCANCEL) {
        janus_lock_signals();
        struct thread_state *own = janus_own_thread(tid);
        /* A caller's thread can only be woken. */
        long status = own ? janus_alert(own) : sched_wake(tid);

        janus_unlock_signals();
        return status < 0 ? -ESRCH : 0;
    }
    return send(tid, (struct signal_facts){.number = number, .code = SI_TKILL});
}

/* The component is alone in its process group. As on Linux, -1 means all processes but itself. */
static long kill_process(int process, int number)
{
    if (process != janus_process_id() && process != -janus_process_id() && process != 0)
        return -ESRCH;
    return send(0, (struct signal_facts){.number = number, .code = SI_USER});
}

static long queue(int process, int number, const siginfo_t *information)
{
    if (process != janus_process_id())
        return -ESRCH;
    return send(0, (struct signal_facts){.number = number,
                                         .code = information->si_code,
                                         .value = information->si_value.sival_ptr});
}

long janus_linux_signal_call(long number, long a, long b, long c)
{
    switch (number) {
    case SYS_rt_sigaction:
        return janus_linux_sigaction((int)a, (struct k_sigaction *)b, (struct k_sigaction *)c);
    case SYS_sigaltstack:
        return janus_linux_sigaltstack((stack_t *)a, (stack_t *)b);
    case SYS_rt_sigpending:
        return janus_linux_sigpending((uint64_t *)a);
    case SYS_rt_sigtimedwait:
        return janus_linux_sigtimedwait((uint64_t *)a, (siginfo_t *)b, (struct timespec *)c);
    case SYS_tkill:
        return janus_linux_tkill((int)a, (int)b);
    case SYS_kill:
        return kill_process((int)a, (int)b);
    default:
        return queue((int)a, (int)b, (siginfo_t *)c);
    }
}
