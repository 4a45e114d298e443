/* The system that the program runs on: Linux, or Janus. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "trace.h"

const bool system_is_fuzzed = false;

static volatile sig_atomic_t broken_pipes;

static void count_broken_pipe(int number)
{
    (void)number;
    broken_pipes++;
}

long system_call(long number, const long arguments[6])
{
    long result = syscall(number, arguments[0], arguments[1], arguments[2], arguments[3],
                          arguments[4], arguments[5]);

    return result == -1 ? -errno : result;
}

long system_broken_pipes(void)
{
    return broken_pipes;
}

void system_begin(void)
{
    (void)signal(SIGPIPE, count_broken_pipe);
}

void system_end(void)
{
}
