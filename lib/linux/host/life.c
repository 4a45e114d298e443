/* The instance's start and end, as the rest of the system sees them. */
#include <interfaces/system.h>
#include <sys/wait.h>

#include "lib/linux/instance.h"
#include "lib/linux/reports.h"
#include "lib/linux/task.h"
#include "lib/posix/core/waits.h"
#include "relay.h"
#include "trace/lines.h"

enum {
    SIGNAL_STATUS_BASE = 128,
};

bool linux_first_is_starved;

/* The constructor sets it for the host, which finds it by its name. */
__attribute__((used)) _Atomic uint32_t host_asks_to_end;
static bool was_asked_to_end;

void host_prepare(void)
{
    if (relay_prepare)
        relay_prepare();
}

void host_begin(void)
{
    linux_is_traced = linux_setting("strace") != NULL;
    if (relay_begin)
        relay_begin();
    else
        posix_open_console();
}

void posix_timer_thread_woke(void)
{
    if (host_asks_to_end && process_find(1)) {
        host_asks_to_end = false;
        was_asked_to_end = true;
        signals_send(process_find(1), &(siginfo_t){.si_signo = SIGTERM, .si_code = SI_USER});
    }
    if (relay_attend)
        relay_attend();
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

/* Whoever waits for `janus exec` sees it end. On a console, nothing else would show. */
void host_tell_of_survivor(const struct process *survivor)
{
    if (!relay_end && !was_asked_to_end)
        report("the command has ended, so %s (process %d) is ended too; a server must stay in the "
               "foreground",
               survivor->name, survivor->posix.id);
}

void host_end(int status)
{
    trace_break_line();
    if (relay_end)
        relay_end(status);
    if (posix_outside)
        posix_outside->drain();
    if (WIFEXITED(status))
        system_exit(WEXITSTATUS(status));
    else if (!is_fault(WTERMSIG(status)))
        system_exit(SIGNAL_STATUS_BASE + WTERMSIG(status));
    janus_abort();
}
