/* Signals that a component sends to itself. Nothing else sends any, and none interrupts a thread.
 */
#include "life.h"
#include "linux.h"
#include "musl.h"
#include "services.h"
#include "thread_state.h"

#define BIT(signal) (1ULL << ((signal)-1))

static const uint64_t UNSTOPPABLE = BIT(SIGKILL) | BIT(SIGSTOP);
static const uint64_t HARMLESS = BIT(SIGCHLD) | BIT(SIGCONT) | BIT(SIGURG) | BIT(SIGWINCH);

static struct janus_lock actions_lock;
static struct k_sigaction actions[_NSIG];

long janus_linux_sigaction(int signal, const struct k_sigaction *action, struct k_sigaction *old)
{
    if (signal < 1 || signal >= _NSIG || (action && (BIT(signal) & UNSTOPPABLE)))
        return -EINVAL;
    janus_lock(&actions_lock);
    struct k_sigaction previous = actions[signal];
    if (action)
        actions[signal] = *action;
    janus_unlock(&actions_lock);
    if (old)
        *old = previous;
    return 0;
}

/* Carries out the action if that is to ignore or to die. Otherwise it needs its handler run. */
static bool needs_handler(int signal, struct k_sigaction *action)
{
    janus_lock(&actions_lock);
    *action = actions[signal];
    janus_unlock(&actions_lock);
    if (action->handler == SIG_DFL && !(BIT(signal) & HARMLESS))
        janus_fail(NULL);
    return action->handler != SIG_DFL && action->handler != SIG_IGN;
}

static void run_handler(int signal, const struct k_sigaction *action)
{
    struct thread_state *self = own_state();
    uint64_t blocked = self->blocked_signals;
    uint64_t also_blocked = action->mask[0] | (uint64_t)action->mask[1] << 32;
    siginfo_t information = {.si_signo = signal, .si_code = SI_TKILL};
    ucontext_t context = {0};

    if (action->flags & SA_RESETHAND)
        janus_linux_sigaction(signal, &(struct k_sigaction){.handler = SIG_DFL}, NULL);
    if (!(action->flags & SA_NODEFER))
        also_blocked |= BIT(signal);
    self->blocked_signals |= also_blocked & ~UNSTOPPABLE;
    /* As on Linux, every handler gets three arguments, whether or not it takes them. */
    ((void (*)(int, siginfo_t *, void *))(void (*)(void))action->handler)(signal, &information,
                                                                          &context);
    self->blocked_signals = blocked;
}

static void deliver_pending(struct thread_state *self)
{
    while (self->pending_signals & ~self->blocked_signals) {
        int signal = __builtin_ctzll(self->pending_signals & ~self->blocked_signals) + 1;
        struct k_sigaction action;

        self->pending_signals &= ~BIT(signal);
        if (needs_handler(signal, &action))
            run_handler(signal, &action);
    }
}

long janus_linux_sigprocmask(int how, const uint64_t *set, uint64_t *old)
{
    struct thread_state *self = own_state();
    uint64_t before = self->blocked_signals;

    if (set && how == SIG_BLOCK)
        self->blocked_signals |= *set & ~UNSTOPPABLE;
    else if (set && how == SIG_UNBLOCK)
        self->blocked_signals &= ~*set;
    else if (set && how == SIG_SETMASK)
        self->blocked_signals = *set & ~UNSTOPPABLE;
    else if (set)
        return -EINVAL;
    if (old)
        *old = before;
    deliver_pending(self);
    return 0;
}

long janus_linux_tkill(int tid, int signal)
{
    struct k_sigaction action;

    if (signal < 0 || signal >= _NSIG)
        return -EINVAL;
    if (signal == 0)
        return 0;
    if (signal == SIGCANCEL)
        return sched_wake(tid) < 0 ? -ESRCH : 0;
    if (tid != own_tid())
        return needs_handler(signal, &action) ? -ENOSYS : 0;
    own_state()->pending_signals |= BIT(signal);
    deliver_pending(own_state());
    return 0;
}
