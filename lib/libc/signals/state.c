#include "state.h"

#include "fatal.h"
#include "lib/libc/life.h"

/* The default for these is to do nothing. Nobody could continue a stopped component. */
static const uint64_t HARMLESS =
    1ULL << (SIGCHLD - 1) | 1ULL << (SIGCONT - 1) | 1ULL << (SIGURG - 1) | 1ULL << (SIGWINCH - 1) |
    1ULL << (SIGTSTP - 1) | 1ULL << (SIGTTIN - 1) | 1ULL << (SIGTTOU - 1);

enum {
    /* More stack than the port uses during a hold. */
    HOLD_STACK_BYTES = 768,
};

struct component_signals janus_signals;

static struct janus_lock lock;
static struct k_sigaction actions[_NSIG];
static uint64_t ignored_by_choice;
static int fatal_signal;

static uint64_t ignored(void)
{
    return ignored_by_choice | (HARMLESS & ~janus_signals.handled);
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

static uint64_t wanted(const struct thread_signals *signals)
{
    return ~signals->blocked | signals->awaited;
}

long janus_alert(struct thread_state *thread)
{
    ((struct janus_context *)thread - 1)->upcall.is_pending = true;
    return thread == own_state() ? 0 : sched_wait_nudge(thread->thread);
}

/* The next thread that would take a signal for the component. As on Linux, main's comes first. */
static struct thread_state *next_taker(struct thread_state *from, uint64_t bit)
{
    while (from && !(from->signals.takes_shared && wanted(&from->signals) & bit))
        from = from->next_own;
    return from;
}

/* A thread that is blocked in a server may not be back for long, so the next is alerted as well. */
static void offer(uint64_t set)
{
    for (; set; set &= set - 1) {
        struct thread_state *taker = next_taker(janus_first_thread(), set & -set);

        while (taker && janus_alert(taker) != 0)
            taker = next_taker(taker->next_own, set & -set);
    }
}

static void act_without_handler(int number)
{
    if (!(ignored() & signal_bit(number)))
        fatal_signal = number;
}

long janus_post_signal(struct thread_state *target, struct queued_signal *signal)
{
    uint64_t bit = signal_bit(signal->facts.number);
    struct pending_signals *queue = target ? &target->signals.pending : &janus_signals.pending;
    struct thread_state *taker = target ? target : next_taker(janus_first_thread(), bit);

    /* Without a handler, the action does not wait for the thread. */
    if (taker &&
        !((taker->signals.blocked | taker->signals.awaited | janus_signals.handled) & bit)) {
        act_without_handler(signal->facts.number);
        if (signal->when_taken)
            signal->when_taken(signal, true);
        return 0;
    }
    if (signal->when_taken)
        janus_pending_link(queue, signal);
    else if (janus_pending_add(queue, signal) < 0)
        return -EAGAIN;
    if (!target)
        offer(bit);
    else if (wanted(&target->signals) & bit)
        janus_alert(target);
    return 0;
}

bool janus_take_signal(uint64_t set, struct signal_facts *signal)
{
    struct thread_signals *own = &own_state()->signals;
    uint64_t choice = pending_signals(own) & set;

    if (own->pending.all & choice)
        *signal =
            janus_pending_take(&own->pending, lowest_signal(own->pending.all & set), SI_TKILL);
    else if (choice)
        *signal = janus_pending_take(&janus_signals.pending, lowest_signal(choice), SI_USER);
    return choice;
}

siginfo_t janus_describe_signal(const struct signal_facts *signal)
{
    siginfo_t information = {.si_signo = signal->number, .si_code = signal->code};

    information.si_value.sival_ptr = signal->value;
    if (signal->code == SI_TIMER) {
        information.si_timerid = signal->timer_id;
        information.si_overrun = signal->overruns;
    } else if (signal->code != SI_KERNEL) {
        information.si_pid = janus_process_id();
        information.si_uid = NOBODY;
    }
    return information;
}

/* musl blocks SIGCANCEL where a thread must not end. Its thread pointer may be stale by then. */
bool janus_is_cancelled_at_once(void)
{
    pthread_t self = (pthread_t)janus_context()->thread_pointer;

    return self && !(own_state()->signals.blocked & signal_bit(SIGCANCEL)) && self->cancel &&
           self->cancelasync && self->canceldisable == PTHREAD_CANCEL_ENABLE;
}

/* Returns whether a handler is due. Once claimed, a signal cannot go to another thread. */
static bool sort_out(struct thread_signals *own, bool may_claim)
{
    uint64_t open = ~own->blocked & ~own->awaited;

    janus_pending_discard(&own->pending, ignored() & open);
    if (own->takes_shared) {
        janus_pending_discard(&janus_signals.pending, ignored() & open);
        /* This thread may have been alerted for them, and have blocked them since. */
        offer(janus_signals.pending.all & ~wanted(own));
    }
    uint64_t due = pending_signals(own) & open;

    if (due & ~janus_signals.handled) {
        fatal_signal = lowest_signal(due & ~janus_signals.handled);
    } else if (may_claim && janus_take_signal(due, &own->claim.signal)) {
        own->claim.mask_after = own->blocked;
        own->claim.restarts = actions[own->claim.signal.number].flags & SA_RESTART;
    }
    return due;
}

/* A sender queues before it reads the mask, and this thread sets the mask before it looks. */
bool janus_review_signals(void)
{
    struct thread_signals *own = &own_state()->signals;
    struct upcall *upcall = own_upcall();
    bool is_outermost = upcall->is_held == 1;
    bool is_due = own->claim.signal.number;

    __atomic_store_n(&upcall->is_pending, false, __ATOMIC_SEQ_CST);
    if (!is_due && pending_signals(own)) {
        janus_lock_signals();
        is_due = sort_out(own, is_outermost);
        janus_unlock_signals();
    }
    if (!is_due && !janus_is_cancelled_at_once())
        return false;
    upcall->is_pending = true;
    return is_outermost;
}

bool janus_has_signal_due(void)
{
    return own_upcall()->is_pending && janus_review_signals();
}

void janus_hold_signals(void)
{
    struct upcall *upcall = own_upcall();

    /* A stack that is about to overflow does so now, while a handler can still run. */
    if (janus_start_handlers && !upcall->is_held)
        __asm__ volatile("testb $0, %c0(%%rsp)" : : "i"(-HOLD_STACK_BYTES) : "cc");
    upcall->is_held++;
    atomic_signal_fence(memory_order_seq_cst);
}

void janus_release_signals(void)
{
    struct upcall *upcall = own_upcall();

    atomic_signal_fence(memory_order_seq_cst);
    for (upcall->is_held--; upcall->is_pending && !upcall->is_held;) {
        janus_hold_signals();
        bool is_due = janus_review_signals();

        upcall->is_held--;
        if (is_due)
            janus_run_handlers();
    }
}

bool janus_use_action(int number, struct k_sigaction *action)
{
    if (!(janus_signals.handled & signal_bit(number))) {
        act_without_handler(number);
        return false;
    }
    *action = actions[number];
    if (action->flags & SA_RESETHAND) {
        actions[number].handler = SIG_DFL;
        actions[number].flags &= ~SA_SIGINFO;
        janus_signals.handled &= ~signal_bit(number);
    }
    return true;
}

void janus_change_action(int number, const struct k_sigaction *action, struct k_sigaction *old)
{
    uint64_t bit = signal_bit(number);

    *old = actions[number];
    if (!action)
        return;
    actions[number] = *action;
    bool has_handler = action->handler != SIG_DFL && action->handler != SIG_IGN;

    /* One store each: a fault on another thread must find the old handler or the new. */
    ignored_by_choice = (ignored_by_choice & ~bit) | (action->handler == SIG_IGN ? bit : 0);
    janus_signals.handled = (janus_signals.handled & ~bit) | (has_handler ? bit : 0);
    janus_signals.on_other_stack =
        (janus_signals.on_other_stack & ~bit) | (action->flags & SA_ONSTACK ? bit : 0);
    if (!(ignored() & bit))
        return;
    janus_pending_discard(&janus_signals.pending, bit);
    janus_pending_discard(&own_state()->signals.pending, bit);
    for (struct thread_state *each = janus_first_thread(); each; each = each->next_own)
        janus_pending_discard(&each->signals.pending, bit);
}

void janus_drop_signals(void)
{
    janus_lock_signals();
    janus_pending_discard(&own_state()->signals.pending, UINT64_MAX);
    offer(janus_signals.pending.all);
    janus_unlock_signals();
}
