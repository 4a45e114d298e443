/* musl's versions of these ignore a failure. They are weak, since a program may bring its own. */
#define _GNU_SOURCE
#include <sys/time.h>
#include <unistd.h>

#include "lib/libc/life.h"
#include "lib/libc/musl.h"

enum {
    MILLION = 1000000,
};

/* Neither function has a way to fail. */
static struct timeval set_alarm(struct itimerval setting)
{
    struct itimerval old;

    if (__syscall(SYS_setitimer, ITIMER_REAL, &setting, &old) < 0)
        janus_fail("alarm needs a thread: raise `threads` or `memory`");
    return old.it_value;
}

weak unsigned alarm(unsigned seconds)
{
    struct timeval left = set_alarm((struct itimerval){.it_value = {seconds, 0}});

    return left.tv_sec + !!left.tv_usec;
}

weak unsigned ualarm(unsigned first, unsigned interval)
{
    struct timeval left = set_alarm((struct itimerval){{interval / MILLION, interval % MILLION},
                                                       {first / MILLION, first % MILLION}});

    return left.tv_sec * MILLION + left.tv_usec;
}
