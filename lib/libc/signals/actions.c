/* The calls that say how signals are to be taken: actions and alternate stacks. */
#include "state.h"

long janus_linux_sigaction(int number, const struct k_sigaction *action, struct k_sigaction *old)
{
    struct k_sigaction previous;

    if (number < 1 || number >= _NSIG || (action && (signal_bit(number) & UNSTOPPABLE)))
        return -EINVAL;
    if (action && action->handler != SIG_DFL && action->handler != SIG_IGN) {
        if (!janus_start_handlers)
            return -ENOSYS;
        janus_start_handlers();
    }
    janus_lock_signals();
    janus_change_action(number, action, &previous);
    janus_unlock_signals();
    if (old)
        *old = previous;
    return 0;
}

stack_t janus_describe_other_stack(uintptr_t sp)
{
    const struct thread_signals *own = &own_state()->signals;

    if (!own->other_stack_bytes)
        return (stack_t){.ss_flags = SS_DISABLE};
    return (stack_t){.ss_sp = (void *)own->other_stack,
                     .ss_flags = is_on_other_stack(own, sp) ? SS_ONSTACK : 0,
                     .ss_size = own->other_stack_bytes};
}

long janus_linux_sigaltstack(const stack_t *stack, stack_t *old)
{
    struct thread_signals *own = &own_state()->signals;
    stack_t previous = janus_describe_other_stack((uintptr_t)__builtin_frame_address(0));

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
