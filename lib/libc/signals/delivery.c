/* Runs handlers, and keeps what decides how: actions and alternate stacks. */
#include "lib/libc/linux.h"
#include "state.h"

typedef void handler(int, siginfo_t *, void *);

static bool is_on_other_stack(const struct thread_signals *own)
{
    return (uintptr_t)__builtin_frame_address(0) - own->other_stack < own->other_stack_bytes;
}

static stack_t describe_other_stack(const struct thread_signals *own)
{
    if (!own->other_stack_bytes)
        return (stack_t){.ss_flags = SS_DISABLE};
    return (stack_t){.ss_sp = (void *)own->other_stack,
                     .ss_flags = is_on_other_stack(own) ? SS_ONSTACK : 0,
                     .ss_size = own->other_stack_bytes};
}

void janus_call_on_stack(int number, siginfo_t *, void *context, handler *, uintptr_t top);
__asm__(".pushsection .text.janus_call_on_stack, \"ax\"\n"
        ".type janus_call_on_stack, @function\n"
        "janus_call_on_stack:\n"
        "push %rbp\n"
        "mov %rsp, %rbp\n"
        "mov %r8, %rsp\n"
        "call *%rcx\n"
        "leave\n"
        "ret\n"
        ".size janus_call_on_stack, . - janus_call_on_stack\n"
        ".popsection");

/* The handler may never return, so the thread is in no wait and at no cancellation point. */
static __attribute__((noinline)) void run_handler(siginfo_t *information,
                                                  const struct k_sigaction *action)
{
    struct thread_state *self = own_state();
    struct thread_signals *own = &self->signals;
    volatile int *cancel_request = self->cancel_request;
    uint64_t environment = janus_float_environment();
    int number = information->si_signo;
    uint64_t also_blocked = action->mask[0] | (uint64_t)action->mask[1] << 32;
    ucontext_t context = {.uc_stack = describe_other_stack(own), .uc_sigmask = {{own->blocked}}};
    /* As on Linux, every handler gets three arguments, whether or not it takes them. */
    handler *function = (handler *)(void (*)(void))action->handler;

    if (!(action->flags & SA_NODEFER))
        also_blocked |= signal_bit(number);
    own->blocked |= also_blocked & ~UNSTOPPABLE;
    self->cancel_request = NULL;
    if (action->flags & SA_ONSTACK && !context.uc_stack.ss_flags)
        janus_call_on_stack(number, information, &context, function,
                            (own->other_stack + own->other_stack_bytes) & -16);
    else
        function(number, information, &context);
    self->cancel_request = cancel_request;
    own->blocked = context.uc_sigmask.__bits[0] & ~UNSTOPPABLE;
    janus_set_float_environment(environment);
}

bool janus_deliver_signals(void)
{
    bool may_restart = true;

    expire_timers();
    while (janus_may_have_signal()) {
        siginfo_t information;
        struct k_sigaction action;

        janus_lock_signals();
        bool has_one = janus_take_handled_signal(&information, &action);
        janus_unlock_signals();
        if (!has_one)
            break;
        may_restart &= !!(action.flags & SA_RESTART);
        run_handler(&information, &action);
    }
    if (janus_is_cancelled_at_once())
        __pthread_exit(PTHREAD_CANCELED);
    return may_restart;
}

/* musl blocks SIGCANCEL where a thread must not end. Its thread pointer may be stale by then. */
bool janus_is_cancelled_at_once(void)
{
    pthread_t self = (pthread_t)janus_context()->thread_pointer;

    return self && !(own_state()->signals.blocked & signal_bit(SIGCANCEL)) && self->cancel &&
           self->cancelasync && self->canceldisable == PTHREAD_CANCEL_ENABLE;
}

long janus_linux_sigaction(int number, const struct k_sigaction *action, struct k_sigaction *old)
{
    struct k_sigaction previous;

    if (number < 1 || number >= _NSIG || (action && (signal_bit(number) & UNSTOPPABLE)))
        return -EINVAL;
    deliver_signals();
    janus_lock_signals();
    janus_change_action(number, action, &previous);
    janus_unlock_signals();
    if (old)
        *old = previous;
    return 0;
}

long janus_linux_sigaltstack(const stack_t *stack, stack_t *old)
{
    struct thread_signals *own = &own_state()->signals;
    stack_t previous = describe_other_stack(own);

    if (stack && previous.ss_flags == SS_ONSTACK)
        return -EPERM;
    if (stack && stack->ss_flags & ~SS_DISABLE)
        return -EINVAL;
    if (stack && !stack->ss_flags && stack->ss_size < MINSIGSTKSZ)
        return -ENOMEM;
    if (stack) {
        own->other_stack = (uintptr_t)stack->ss_sp;
        own->other_stack_bytes = stack->ss_flags ? 0 : stack->ss_size;
    }
    if (old)
        *old = previous;
    return 0;
}
