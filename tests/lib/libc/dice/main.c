/* Says what it draws and who it is, and then faults, to be started again. */
#define _GNU_SOURCE
#include <signal.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

int main(void)
{
    unsigned long few = 0, many[20] = {0};

    CHECK(getrandom(&few, sizeof few, 0) == sizeof few && getentropy(many, sizeof many) == 0);
    CHECK(getpid() == gettid() && kill(-getpgrp(), 0) == 0);
    CHECK_FAILS(kill(1, 0), ESRCH);
    printf("pid %d draws %lx %lx %lx %lx %lx\n", getpid(), few, many[0], many[8], many[19],
           *(unsigned long *)getauxval(AT_RANDOM));
    abort();
}
