/* Turns upcalls into calls of handlers. */
#define _GNU_SOURCE
#include "faults.h"
#include "placement.h"

typedef void handler(int, siginfo_t *, void *);

enum {
    /* Those that Linux lets a handler change: the arithmetic ones, TF, DF, RF and AC. */
    CHANGEABLE_FLAGS = 0x50dd5,
    /* How Linux says that xsave's state follows fxsave's. */
    UC_FP_XSTATE = 1,
    XSTATE_START_MARK = 0x46505853,
    XSTATE_END_MARK = 0x46505845,
    XSTATE_DESCRIPTION = 12, /* among the words of padding */
    XSTATE_X87_SSE_AVX = 7,
};

#define AT(name) offsetof(struct registers, name)
static const uint8_t places[REG_RIP + 1] = {
    AT(r8),  AT(r9),  AT(r10), AT(r11), AT(r12), AT(r13), AT(r14), AT(r15), AT(rdi),
    AT(rsi), AT(rbp), AT(rbx), AT(rdx), AT(rax), AT(rcx), AT(rsp), AT(rip),
};

/* Linux's ucontext_t, without the room that musl's has at its end: a frame fits MINSIGSTKSZ. */
struct context {
    unsigned long flags;
    void *link;
    stack_t stack;
    mcontext_t machine;
    sigset_t mask;
};

_Static_assert(offsetof(struct context, mask) == offsetof(ucontext_t, uc_sigmask), "as musl's");

static greg_t *register_in(struct registers *state, int index)
{
    return (greg_t *)((char *)state + places[index]);
}

static void show(struct janus_interrupted *interrupted, struct context *context)
{
    struct registers *state = &interrupted->upcall.state;
    greg_t *shown = context->machine.gregs;
    fpregset_t units = context->machine.fpregs = (fpregset_t)interrupted->vectors;
    unsigned *description = &units->padding[XSTATE_DESCRIPTION];

    for (int i = 0; i <= REG_RIP; i++)
        shown[i] = *register_in(state, i);
    shown[REG_EFL] = (greg_t)state->rflags;
    shown[REG_CSGSFS] = (greg_t)(state->cs | state->ss << 48);
    shown[REG_OLDMASK] = (greg_t)context->mask.__bits[0];
    if (state->vector != UPCALL_INTERRUPTION) {
        shown[REG_TRAPNO] = (greg_t)state->vector;
        shown[REG_ERR] = (greg_t)state->error;
        shown[REG_CR2] = (greg_t)interrupted->upcall.address;
    }
    description[0] = 0;
    if (janus_self.machine & MACHINE_HAS_AVX) {
        context->flags = UC_FP_XSTATE;
        description[0] = XSTATE_START_MARK;
        description[1] = sizeof interrupted->vectors + sizeof interrupted->vectors_end;
        description[2] = XSTATE_X87_SSE_AVX;
        description[3] = 0;
        description[4] = sizeof interrupted->vectors;
        interrupted->vectors_end = XSTATE_END_MARK;
    }
}

static void take_back(struct registers *state, const greg_t *shown)
{
    for (int i = 0; i <= REG_RIP; i++)
        *register_in(state, i) = shown[i];
    state->rflags = (state->rflags & ~CHANGEABLE_FLAGS) | (shown[REG_EFL] & CHANGEABLE_FLAGS);
}

/* The handler may never return, so the thread is in no hold and at no cancellation point. */
static void run_handler(struct janus_interrupted *interrupted, siginfo_t *information,
                        const struct k_sigaction *action, uint64_t *mask_after)
{
    struct thread_state *self = own_state();
    volatile int *cancel_request = self->cancel_request;
    uint64_t also_blocked = action->mask[0] | (uint64_t)action->mask[1] << 32;
    struct context context = {.stack = janus_describe_other_stack(interrupted->upcall.state.rsp),
                              .mask = {{*mask_after}}};

    show(interrupted, &context);
    if (!(action->flags & SA_NODEFER))
        also_blocked |= signal_bit(information->si_signo);
    self->signals.blocked |= also_blocked & ~UNSTOPPABLE;
    self->cancel_request = NULL;
    janus_review_signals();
    janus_release_signals();
    /* As on Linux, every handler gets three arguments, whether or not it takes them. */
    ((handler *)(void (*)(void))action->handler)(information->si_signo, information, &context);
    janus_hold_signals();
    self->cancel_request = cancel_request;
    *mask_after = context.mask.__bits[0];
    take_back(&interrupted->upcall.state, context.machine.gregs);
    /* The interrupted code may be about to block, for a wake that the handler has used up. */
    sched_wake(janus_active_thread());
}

/* False if the thread has no signal, or one that belongs on another stack: that one comes again. */
static bool take_claimed(struct janus_interrupted *interrupted, siginfo_t *information,
                         uint64_t *mask_after)
{
    struct thread_signals *own = &own_state()->signals;
    uintptr_t sp = interrupted->upcall.state.rsp;
    bool has_changed_stack =
        is_on_other_stack(own, (uintptr_t)interrupted) && !is_on_other_stack(own, sp);

    if (!janus_review_signals())
        return false;
    if (!own->claim.signal.number) {
        /* Nothing but a cancellation, then. It must not strike again in the cleanup handlers. */
        __pthread_self()->canceldisable = PTHREAD_CANCEL_DISABLE;
        janus_release_signals();
        __pthread_exit(PTHREAD_CANCELED);
    }
    if (changes_stack(own, own->claim.signal.number, sp) != has_changed_stack)
        return false;
    *information = janus_describe_signal(&own->claim.signal);
    *mask_after = own->claim.mask_after;
    own->claim.signal.number = 0;
    return true;
}

static void handle(struct janus_interrupted *interrupted)
{
    struct thread_signals *own = &own_state()->signals;
    uint64_t mask_after = own->blocked;
    struct k_sigaction action;
    siginfo_t information;

    if (interrupted->upcall.state.vector != UPCALL_INTERRUPTION) {
        information = janus_describe_fault(interrupted);
        /* The instruction faults again, and that is reported. */
        own->gives_up = interrupted->upcall.state.vector == FAULT_PAGE &&
                        !(janus_signals.handled & ~own->blocked & signal_bit(information.si_signo));
        if (own->gives_up)
            return;
    } else if (!take_claimed(interrupted, &information, &mask_after)) {
        return;
    }
    janus_lock_signals();
    bool has_handler = janus_use_action(information.si_signo, &action);
    janus_unlock_signals();
    if (has_handler)
        run_handler(interrupted, &information, &action, &mask_after);
    own->blocked = mask_after & ~UNSTOPPABLE;
    janus_review_signals();
}

void janus_start_handlers(void)
{
    static const struct janus_upcall_hooks hooks = {janus_place_handler, handle};

    janus_take_upcalls(&hooks);
}

void janus_run_handlers(void)
{
    janus_upcall_now();
}

/* musl's sigaction refers to this and abort does not, which decides who links this file. */
hidden void __restore_rt(void)
{
}
weak_alias(__restore_rt, __restore);
