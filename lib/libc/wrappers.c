/*
 * Functions whose versions in musl hide a failed system call, or assume what only Linux has. The
 * public ones are weak, since a program may bring its own.
 */
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/membarrier.h>

#include "linux.h"
#include "musl.h"

/* Nothing measures the load. */
weak int getloadavg(double *loads, int count)
{
    (void)loads;
    return count ? (int)__syscall_ret(-ENOSYS) : 0;
}

/* With NULL it says whether there is a shell. */
weak int system(const char *command)
{
    return command ? (int)__syscall_ret(-ENOSYS) : 0;
}

/* musl falls back on handlers in all threads, and would wait for ever for one that makes no call.
 */
weak int membarrier(int command, int flags)
{
    return (int)syscall(SYS_membarrier, command, flags);
}
