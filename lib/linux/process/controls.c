/* prctl and its kin: the small settings of a task or a process. */
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>

#include "credentials.h"
#include "family.h"
#include "kernel/abi/flat.h"
#include "lib/linux/calls.h"

enum {
    ARCH_SET_GS = 0x1001,
    ARCH_SET_FS = 0x1002,
    ARCH_GET_FS = 0x1003,
    ARCH_GET_GS = 0x1004,
    ARCH_GET_CPUID = 0x1011,
};

static long set_name(const char *callers)
{
    struct task *self = current_task();
    char name[TASK_NAME_BYTES] = {0};

    for (int i = 0; i < TASK_NAME_BYTES - 1 && (!i || name[i - 1]); i++)
        if (posix_copy_in(&name[i], callers + i, 1) < 0)
            return -EFAULT;
    memcpy(self->family.name, name, sizeof name);
    if (self->id == self->process->posix.id)
        memcpy(self->process->name, name, sizeof name);
    return 0;
}

static long give_int(uint64_t callers, int value)
{
    return posix_copy_out((void *)callers, &value, sizeof value);
}

/* What it does not know is refused as by a Linux that was built without it, seccomp too. */
static long control(int option, uint64_t first, uint64_t second, uint64_t rest)
{
    struct task *self = current_task();
    struct process *process = self->process;

    switch (option) {
    case PR_SET_PDEATHSIG:
        if (first > SIGNAL_COUNT)
            return -EINVAL;
        process->orphan_signal = first;
        return 0;
    case PR_GET_PDEATHSIG:
        return give_int(first, process->orphan_signal);
    case PR_SET_DUMPABLE:
        if (first > 1)
            return -EINVAL;
        process->is_dumpable = first;
        return 0;
    case PR_GET_DUMPABLE:
        return process->is_dumpable;
    case PR_SET_NAME:
        return set_name((const char *)first);
    case PR_GET_NAME:
        return posix_copy_out((void *)first, self->family.name, sizeof self->family.name);
    case PR_SET_CHILD_SUBREAPER:
        process->is_subreaper = first;
        return 0;
    case PR_GET_CHILD_SUBREAPER:
        return give_int(first, process->is_subreaper);
    case PR_SET_TIMERSLACK:
        self->family.timer_slack = first ? first : USUAL_TIMER_SLACK;
        return 0;
    case PR_GET_TIMERSLACK:
        return (long)self->family.timer_slack;
    case PR_SET_THP_DISABLE:
        if (second || rest)
            return -EINVAL;
        process->spurns_huge_pages = first;
        return 0;
    case PR_GET_THP_DISABLE:
        return first || second || rest ? -EINVAL : process->spurns_huge_pages;
    case PR_GET_TID_ADDRESS:
        return posix_copy_out((void *)first, &self->futexes.cleared_at_end, sizeof(uint64_t));
    default:
        return capabilities_control(option, first, second, rest);
    }
}

/* The library OS finds its own data by the GS base. */
static long control_cpu(int option, uint64_t address)
{
    uint64_t *fs_base = &current_task()->state.fs_base;

    switch (option) {
    case ARCH_SET_FS:
        if (address >= FLAT_END)
            return -EPERM;
        *fs_base = address;
        return 0;
    case ARCH_GET_FS:
        return posix_copy_out((void *)address, fs_base, sizeof *fs_base);
    case ARCH_SET_GS:
        return -EPERM;
    case ARCH_GET_GS:
        return posix_copy_out((void *)address, &(uint64_t){0}, sizeof(uint64_t));
    case ARCH_GET_CPUID:
        return 1;
    default:
        return -EINVAL;
    }
}

static long swap_personality(uint32_t wanted)
{
    const uint32_t before = current_process()->personality;

    if (wanted == UINT32_MAX)
        return before;
    if (wanted & ~ADDR_NO_RANDOMIZE)
        return -EINVAL;
    current_process()->personality = wanted;
    return before;
}

POSIX_CALL(prctl, control((int)a, b, c, d | e));
POSIX_CALL(arch_prctl, control_cpu((int)a, b));
POSIX_CALL(personality, swap_personality(a));
POSIX_CALL(ptrace, -EPERM);
