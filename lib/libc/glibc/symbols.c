/*
 * What archives that were built against glibc use and musl lacks, besides the files here. All is
 * weak, so that a program can have some of its own.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#include "lib/libc/life.h"
#include "lib/libc/linux.h"

/* 0 is always right: a server's callers may enter at any time. */
weak char __libc_single_threaded;

/* fcntl with 64-bit offsets, which no musl has. */
weak int fcntl64(int descriptor, int command, long argument)
{
    return fcntl(descriptor, command, argument);
}

/* What glibc's PTHREAD_STACK_MIN and CLK_TCK call. */
weak long __sysconf(int name)
{
    return sysconf(name);
}

/* Archives ask so as to work round the faults of older versions. This is Debian 12's. */
weak const char *gnu_get_libc_version(void)
{
    return "2.36";
}

weak void arc4random_buf(void *buffer, size_t bytes)
{
    janus_linux_getrandom(buffer, bytes);
}

weak uint32_t arc4random(void)
{
    uint32_t number;

    arc4random_buf(&number, sizeof(number));
    return number;
}

weak uint32_t arc4random_uniform(uint32_t bound)
{
    uint32_t number;

    if (bound < 2)
        return 0;
    /* Without the lowest 2^32 mod `bound` numbers, all remainders are equally likely. */
    do
        number = arc4random();
    while (number < -bound % bound);
    return number % bound;
}

/* OpenSSL refers to these, and does without them when getcontext fails. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

weak int getcontext(ucontext_t *context)
{
    errno = ENOSYS;
    return -1;
}

weak int setcontext(const ucontext_t *context)
{
    errno = ENOSYS;
    return -1;
}

weak int swapcontext(ucontext_t *old, const ucontext_t *context)
{
    errno = ENOSYS;
    return -1;
}

weak void makecontext(ucontext_t *context, void (*function)(), int count, ...)
{
    janus_fail("makecontext needs a context, and getcontext gives none");
}
