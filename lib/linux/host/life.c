/* The instance's start and end, as the rest of the system sees them. */
#include <interfaces/system.h>
#include <sys/wait.h>

#include "lib/linux/instance.h"
#include "lib/linux/task.h"
#include "lib/posix/core/waits.h"
#include "trace/lines.h"

enum {
    SIGNAL_STATUS_BASE = 128,
};

bool linux_first_is_starved;

void host_begin(void)
{
    linux_is_traced = linux_setting("strace") != NULL;
    posix_open_console();
}

static bool is_fault(int signal)
{
    switch (signal) {
    case SIGILL:
    case SIGTRAP:
    case SIGABRT:
    case SIGBUS:
    case SIGFPE:
    case SIGSEGV:
    case SIGSYS:
        return true;
    default:
        return linux_first_is_starved;
    }
}

void host_end(int status)
{
    trace_break_line();
    if (posix_outside)
        posix_outside->drain();
    if (WIFEXITED(status))
        system_exit(WEXITSTATUS(status));
    else if (!is_fault(WTERMSIG(status)))
        system_exit(SIGNAL_STATUS_BASE + WTERMSIG(status));
    janus_abort();
}
