#include "alternate_stacks.h"

#include "lib/linux/calls.h"
#include "lib/linux/task.h"

enum {
    LEAST_BYTES = 2048,
};

static stack_t *own_stack(void)
{
    return &current_task()->signals.alternate_stack;
}

bool alternate_stack_holds(uint64_t address)
{
    const uint64_t start = (uint64_t)own_stack()->ss_sp;

    return address > start && address - start <= own_stack()->ss_size;
}

bool alternate_stack_is_in_use(uint64_t sp)
{
    return !(own_stack()->ss_flags & SS_AUTODISARM) && alternate_stack_holds(sp);
}

bool alternate_stack_is_free(uint64_t sp)
{
    return own_stack()->ss_size && !alternate_stack_is_in_use(sp);
}

long alternate_stack_set(const stack_t *wanted, uint64_t sp)
{
    const unsigned mode = wanted->ss_flags & ~SS_AUTODISARM;

    if (alternate_stack_is_in_use(sp))
        return -EPERM;
    if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE)
        return -EINVAL;
    if (mode != SS_DISABLE && wanted->ss_size < LEAST_BYTES)
        return -ENOMEM;
    *own_stack() = mode == SS_DISABLE ? (stack_t){.ss_flags = wanted->ss_flags} : *wanted;
    return 0;
}

void alternate_stack_enter_handler(void)
{
    if (own_stack()->ss_flags & SS_AUTODISARM)
        *own_stack() = (stack_t){.ss_flags = SS_DISABLE};
}

static long replace_stack(const stack_t *callers, stack_t *callers_old)
{
    const uint64_t sp = current_task()->state.registers.rsp;
    stack_t wanted, old = *own_stack();

    old.ss_flags = (int)(old.ss_flags & SS_AUTODISARM) | (!old.ss_size ? SS_DISABLE : 0) |
                   (alternate_stack_is_in_use(sp) ? SS_ONSTACK : 0);
    if (callers && posix_copy_in(&wanted, callers, sizeof wanted) < 0)
        return -EFAULT;
    const long status = callers ? alternate_stack_set(&wanted, sp) : 0;

    return status == 0 && callers_old ? posix_copy_out(callers_old, &old, sizeof old) : status;
}

POSIX_CALL(sigaltstack, replace_stack((stack_t *)a, (stack_t *)b));
