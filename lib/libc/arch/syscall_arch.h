/* Takes the place of musl's header: a system call is a call of the port's own function. */
#pragma once

#include "linked_on_use.h"

#define __SYSCALL_LL_E(x) (x)
#define __SYSCALL_LL_O(x) (x)

/* As in janus/self.h, which most of musl need not depend on. */
long janus_linux_call(long number, long a, long b, long c, long d, long e, long f);

JANUS_INLINE long __syscall6(long number, long a, long b, long c, long d, long e, long f)
{
    link_in_call(number);
    return janus_linux_call(number, a, b, c, d, e, f);
}

JANUS_INLINE long __syscall5(long number, long a, long b, long c, long d, long e)
{
    return __syscall6(number, a, b, c, d, e, 0);
}

JANUS_INLINE long __syscall4(long number, long a, long b, long c, long d)
{
    return __syscall6(number, a, b, c, d, 0, 0);
}

JANUS_INLINE long __syscall3(long number, long a, long b, long c)
{
    return __syscall6(number, a, b, c, 0, 0, 0);
}

JANUS_INLINE long __syscall2(long number, long a, long b)
{
    return __syscall6(number, a, b, 0, 0, 0, 0);
}

JANUS_INLINE long __syscall1(long number, long a)
{
    return __syscall6(number, a, 0, 0, 0, 0, 0);
}

JANUS_INLINE long __syscall0(long number)
{
    return __syscall6(number, 0, 0, 0, 0, 0, 0);
}

/* musl's own, under a second name. */
long janus_cancellable_call(long number, long a, long b, long c, long d, long e,
                            long f) __asm__("__syscall_cp");

/* Stands in for it wherever it is called, so that a cancellation point links its call too. */
extern inline __attribute__((always_inline, gnu_inline, visibility("hidden"))) long
__syscall_cp(long number, long a, long b, long c, long d, long e, long f)
{
    link_in_call(number);
    return janus_cancellable_call(number, a, b, c, d, e, f);
}
