/* Takes the place of musl's header: a system call is a call of the port's own function. */
#pragma once

#define __SYSCALL_LL_E(x) (x)
#define __SYSCALL_LL_O(x) (x)

/* As in janus/self.h, which most of musl need not depend on. */
long janus_linux_call(long number, long a, long b, long c, long d, long e, long f);

static inline long __syscall6(long number, long a, long b, long c, long d, long e, long f)
{
    return janus_linux_call(number, a, b, c, d, e, f);
}

static inline long __syscall5(long number, long a, long b, long c, long d, long e)
{
    return janus_linux_call(number, a, b, c, d, e, 0);
}

static inline long __syscall4(long number, long a, long b, long c, long d)
{
    return janus_linux_call(number, a, b, c, d, 0, 0);
}

static inline long __syscall3(long number, long a, long b, long c)
{
    return janus_linux_call(number, a, b, c, 0, 0, 0);
}

static inline long __syscall2(long number, long a, long b)
{
    return janus_linux_call(number, a, b, 0, 0, 0, 0);
}

static inline long __syscall1(long number, long a)
{
    return janus_linux_call(number, a, 0, 0, 0, 0, 0);
}

static inline long __syscall0(long number)
{
    return janus_linux_call(number, 0, 0, 0, 0, 0, 0);
}
