/* Each child ends in its own way. The parent says which pid that was, and tries to set the date. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/timex.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define IN_CHILD(name, ...)                                                                        \
    if (fork() == 0) {                                                                             \
        __VA_ARGS__;                                                                               \
        _exit(0);                                                                                  \
    }                                                                                              \
    dprintf(1, "%s: pid %d\n", name, wait(NULL))

static int *volatile nowhere = (int *)0x10;

__attribute__((naked, noinline)) static void illegal(void)
{
    __asm__("ud2");
}

static void try_to_set_the_date(void)
{
    const struct timespec date = {1700000000, 0};
    int refusals = 0;

    refusals += clock_settime(CLOCK_REALTIME, &date) < 0 && errno == EPERM;
    refusals += syscall(SYS_settimeofday, &date, NULL) < 0 && errno == EPERM;
    refusals += adjtimex(&(struct timex){.modes = ADJ_SETOFFSET}) < 0 && errno == EPERM;
    dprintf(1, "%d of 3 refused\n", refusals);
}

int main(void)
{
    /* Never on the host. */
    if (getpid() != 1)
        return 1;
    dprintf(1, "illegal is at %p\n", (void *)illegal);
    IN_CHILD("illegal", illegal());
    IN_CHILD("access", *nowhere = 1);
    IN_CHILD("jump", ((void (*)(void))nowhere)());
    IN_CHILD("abort", abort());
    IN_CHILD("term", (void)raise(SIGTERM));
    IN_CHILD("kill", (void)raise(SIGKILL));
    IN_CHILD("pipe", (void)raise(SIGPIPE));
    IN_CHILD("handled", (void)signal(SIGILL, _exit), illegal());
    try_to_set_the_date();
    return 0;
}
