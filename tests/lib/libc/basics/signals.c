#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

#include "suites.h"
#include "tests/lib/libc/check.h"

static volatile sig_atomic_t received;
static sigjmp_buf escape;

static void count(int signal, siginfo_t *information, void *context)
{
    (void)context;
    received += information->si_signo == signal;
}

static void jump_out(int signal)
{
    siglongjmp(escape, signal);
}

static void signal_handlers(void)
{
    struct sigaction action = {.sa_sigaction = count, .sa_flags = SA_SIGINFO};
    sigset_t set, pending;

    CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
    CHECK(raise(SIGUSR1) == 0 && received == 1);
    CHECK(kill(getpid(), SIGUSR1) == 0 && received == 2);

    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0 && raise(SIGUSR1) == 0 && received == 2);
    CHECK(sigpending(&pending) == 0 && sigismember(&pending, SIGUSR1));
    CHECK(sigprocmask(SIG_UNBLOCK, &set, NULL) == 0 && received == 3);

    CHECK(signal(SIGPIPE, SIG_IGN) == SIG_DFL && raise(SIGPIPE) == 0 && raise(SIGCHLD) == 0);
    CHECK_FAILS(sigaction(SIGKILL, &action, NULL), EINVAL);
    CHECK_FAILS(kill(77, SIGUSR1), ESRCH);
}

/* The second round needs the mask that siglongjmp restores. */
static void jumps_from_handlers(void)
{
    static int rounds;

    CHECK(signal(SIGUSR2, jump_out) != SIG_ERR);
    if (sigsetjmp(escape, 1) == SIGUSR2)
        rounds++;
    if (rounds < 2)
        (void)raise(SIGUSR2);
    CHECK(rounds == 2);
}

void run_signal_checks(void)
{
    RUN(signal_handlers);
    RUN(jumps_from_handlers);
}
