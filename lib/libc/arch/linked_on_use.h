/*
 * The system calls whose code a program gets only if it links a function that makes them. The
 * dispatcher refers to that code weakly, and each place that makes such a call refers to it for
 * good.
 */
#pragma once

#include <sys/syscall.h>

#include "../../posix/call_list.h"

/* So that a constant number is still one where it is looked at. */
#define JANUS_INLINE static inline __attribute__((always_inline))

enum call_group {
    NO_GROUP,
    CLOCK_CALLS, /* always served, but for CPU clocks */
    PROCESS_CALLS,
    SIGNAL_CALLS,
    TIMER_CALLS,
};

JANUS_INLINE enum call_group group_of_call(long number)
{
    switch (number) {
    case SYS_clock_getres:
    case SYS_clock_gettime:
        return CLOCK_CALLS;
    case SYS_getcpu:
    case SYS_getgroups:
    case SYS_getpgid:
    case SYS_getresgid:
    case SYS_getresuid:
    case SYS_getrusage:
    case SYS_getsid:
    case SYS_prlimit64:
    case SYS_sched_getaffinity:
    case SYS_setgid:
    case SYS_setregid:
    case SYS_setresgid:
    case SYS_setresuid:
    case SYS_setreuid:
    case SYS_setuid:
    case SYS_times:
    case SYS_uname:
        return PROCESS_CALLS;
    case SYS_kill:
    case SYS_rt_sigaction:
    case SYS_rt_sigpending:
    case SYS_rt_sigqueueinfo:
    case SYS_rt_sigtimedwait:
    case SYS_sigaltstack:
    case SYS_tkill:
        return SIGNAL_CALLS;
    case SYS_getitimer:
    case SYS_setitimer:
    case SYS_timer_create:
    case SYS_timer_delete:
    case SYS_timer_getoverrun:
    case SYS_timer_gettime:
    case SYS_timer_settime:
        return TIMER_CALLS;
    default:
        return NO_GROUP;
    }
}

/* A reference that takes no instruction. */
#define LINK_IN(symbol) __asm__(".globl " #symbol "\n.reloc ., R_X86_64_NONE, " #symbol)

JANUS_INLINE void link_in_call(long number)
{
    if (!__builtin_constant_p(number))
        return;
    if (group_of_call(number) == CLOCK_CALLS)
        LINK_IN(janus_cpu_time);
    if (number == SYS_clock_settime)
        LINK_IN(janus_set_date);
    if (number == SYS_mincore)
        LINK_IN(janus_linux_mincore);
    if (number == SYS_mremap)
        LINK_IN(janus_remap_entry);
    if (group_of_call(number) == PROCESS_CALLS)
        LINK_IN(janus_linux_process_call);
    if (group_of_call(number) == SIGNAL_CALLS)
        LINK_IN(janus_linux_signal_call);
    if (group_of_call(number) == TIMER_CALLS)
        LINK_IN(janus_linux_timer_call);
#define LINK_IF_POSIX(name)                                                                        \
    if (number == SYS_##name) {                                                                    \
        LINK_IN(janus_posix_entrance);                                                             \
        LINK_IN(posix_call_##name);                                                                \
    }
    POSIX_LINKED_CALLS(LINK_IF_POSIX)
}
