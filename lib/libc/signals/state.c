/*
 * A signal for the component stays in the shared queue until a thread takes it. Meanwhile it may
 * be promised to one thread, which has been woken for it, so that no other takes it first.
 */
#include "state.h"

#include "fatal.h"
#include "lib/libc/life.h"

/* The default for these is to do nothing. Nobody could continue a stopped component. */
static const uint64_t HARMLESS =
    1ULL << (SIGCHLD - 1) | 1ULL << (SIGCONT - 1) | 1ULL << (SIGURG - 1) | 1ULL << (SIGWINCH - 1) |
    1ULL << (SIGTSTP - 1) | 1ULL << (SIGTTIN - 1) | 1ULL << (SIGTTOU - 1);

static struct janus_lock lock;
static struct k_sigaction actions[_NSIG];
static uint64_t ignored_by_choice, handled;
static struct pending_signals shared;
static uint64_t promised; /* to any thread */
static int fatal_signal;

static uint64_t ignored(void)
{
    return ignored_by_choice | (HARMLESS & ~handled);
}

bool janus_has_handler(int number)
{
    return handled & signal_bit(number);
}

void janus_lock_signals(void)
{
    janus_lock(&lock);
}

void janus_unlock_signals(void)
{
    int fatal = fatal_signal;

    fatal_signal = 0;
    janus_unlock(&lock);
    if (fatal)
        janus_die_of(fatal);
}

static bool wants(const struct thread_state *thread, uint64_t bit)
{
    return (~thread->signals.blocked | thread->signals.awaited) & bit;
}

/* Best a thread that is sure to look soon, and of those the first thread, as on Linux. */
static struct thread_state *choose_taker(uint64_t bit, struct thread_state *sender)
{
    struct thread_state *first = janus_first_thread(), *chosen = NULL;

    for (struct thread_state *each = first; each; each = each->next_own) {
        if (!each->signals.takes_shared || !wants(each, bit))
            continue;
        if (each == sender || (each == first && each->signals.is_waiting))
            return each;
        if (!chosen || (each->signals.is_waiting && !chosen->signals.is_waiting))
            chosen = each;
    }
    return chosen;
}

static void promise(struct thread_state *thread, uint64_t bit)
{
    thread->signals.promised |= bit;
    promised |= bit;
}

static void offer(uint64_t bit, struct thread_state *sender)
{
    struct thread_state *taker = promised & bit ? NULL : choose_taker(bit, sender);

    if (taker && (taker == sender || taker->signals.is_waiting)) {
        promise(taker, bit);
        end_wait_of(taker->thread);
    }
}

/* What the thread was promised and has not taken is for the others again. */
static void release_promises(struct thread_state *self)
{
    uint64_t released = atomic_exchange(&self->signals.promised, 0);

    promised &= ~released;
    for (released &= shared.all; released; released &= released - 1)
        offer(released & -released, NULL);
}

long janus_post_signal(struct thread_state *target, struct queued_signal *signal,
                       struct thread_state *sender)
{
    uint64_t bit = signal_bit(signal->number);
    struct pending_signals *queue = target ? &target->signals.pending : &shared;
    struct thread_state *taker = target ? target : choose_taker(bit, sender);

    /* Without a handler, the action does not wait for the thread's next call. */
    if (taker && !((taker->signals.blocked | taker->signals.awaited | handled) & bit)) {
        if (!(ignored() & bit))
            fatal_signal = signal->number;
        if (signal->when_taken)
            signal->when_taken(signal, true);
        return 0;
    }
    if (signal->when_taken)
        janus_pending_link(queue, signal);
    else if (janus_pending_add(queue, signal) < 0)
        return -EAGAIN;
    if (!target)
        offer(bit, sender);
    else if (target->signals.is_waiting && wants(target, bit))
        end_wait_of(target->thread);
    return 0;
}

uint64_t janus_pending_signals(void)
{
    const struct thread_signals *own = &own_state()->signals;

    return own->pending.all | (own->takes_shared ? shared.all : 0);
}

/*
 * A sender makes the signal pending before it looks who waits. So a thread that has just stopped
 * waiting sees either the signal or, later, the promise, and then takes the lock.
 */
bool janus_may_have_signal(void)
{
    const struct thread_signals *own = &own_state()->signals;

    return janus_pending_signals() & ~own->blocked || own->promised;
}

static uint64_t takeable(const struct thread_signals *own)
{
    return own->pending.all | (own->takes_shared ? shared.all & (~promised | own->promised) : 0);
}

bool janus_take_signal(uint64_t set, siginfo_t *information)
{
    struct thread_state *self = own_state();
    uint64_t choice = takeable(&self->signals) & set;

    if (choice) {
        int number = lowest_signal(choice);
        struct queued_signal signal =
            self->signals.pending.all & signal_bit(number)
                ? janus_pending_take(&self->signals.pending, number, SI_TKILL)
                : janus_pending_take(&shared, number, SI_USER);

        *information = (siginfo_t){.si_signo = number, .si_code = signal.code};
        information->si_value.sival_ptr = signal.value;
        if (signal.code == SI_TIMER) {
            information->si_timerid = signal.timer_id;
            information->si_overrun = signal.overruns;
        } else if (signal.code != SI_KERNEL) {
            information->si_pid = PROCESS_ID;
            information->si_uid = NOBODY;
        }
    }
    release_promises(self);
    return choice;
}

static void discard_ignored(struct thread_signals *own)
{
    uint64_t set = ignored() & ~own->blocked & ~own->awaited;

    janus_pending_discard(&own->pending, set);
    if (own->takes_shared)
        janus_pending_discard(&shared, set);
}

bool janus_take_handled_signal(siginfo_t *information, struct k_sigaction *action)
{
    struct thread_signals *own = &own_state()->signals;

    discard_ignored(own);
    if (!janus_take_signal(~own->blocked, information))
        return false;
    int number = information->si_signo;
    if (!janus_has_handler(number)) {
        fatal_signal = number;
        return false;
    }
    *action = actions[number];
    if (action->flags & SA_RESETHAND) {
        actions[number].handler = SIG_DFL;
        actions[number].flags &= ~SA_SIGINFO;
        handled &= ~signal_bit(number);
    }
    return true;
}

bool janus_claim_signal(void)
{
    struct thread_state *self = own_state();
    struct thread_signals *own = &self->signals;

    if (!janus_may_have_signal())
        return false;
    janus_lock_signals();
    discard_ignored(own);
    uint64_t due = takeable(own) & ~own->blocked & ~own->awaited;
    if (due & -due & ~own->pending.all)
        promise(self, due & -due);
    else if (!due && !own->awaited)
        release_promises(self);
    janus_unlock_signals();
    return due;
}

void janus_change_action(int number, const struct k_sigaction *action, struct k_sigaction *old)
{
    uint64_t bit = signal_bit(number);

    *old = actions[number];
    if (!action)
        return;
    actions[number] = *action;
    ignored_by_choice &= ~bit;
    handled &= ~bit;
    if (action->handler == SIG_IGN)
        ignored_by_choice |= bit;
    else if (action->handler != SIG_DFL)
        handled |= bit;
    if (!(ignored() & bit))
        return;
    janus_pending_discard(&shared, bit);
    janus_pending_discard(&own_state()->signals.pending, bit);
    for (struct thread_state *each = janus_first_thread(); each; each = each->next_own)
        janus_pending_discard(&each->signals.pending, bit);
}

void janus_drop_signals(void)
{
    struct thread_state *self = own_state();

    janus_lock_signals();
    janus_pending_discard(&self->signals.pending, UINT64_MAX);
    release_promises(self);
    janus_unlock_signals();
}
