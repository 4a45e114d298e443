/* musl's sysconf describes Linux. This one describes a component. */
#include <unistd.h>

#include "lib/libc/signals/timers/timers.h"
#include "linux.h"

static long sysconf_of_linux(int name);
#define sysconf sysconf_of_linux
#pragma GCC diagnostic ignored "-Wsign-compare"
/* Found from musl's src/internal. */
#include <../conf/sysconf.c>
#undef sysconf

static long pages(bool only_free)
{
    uint64_t total = 0, left = 0;

    if (only_free)
        janus_trim();
    if (system_memory(&total, &left) < 0)
        return -1;
    return (long)((only_free ? left : total) / PAGE_BYTES);
}

weak long sysconf(int name)
{
    switch (name) {
    case _SC_NPROCESSORS_CONF:
    case _SC_NPROCESSORS_ONLN:
        return __builtin_popcountll(janus_self.cores);
    case _SC_PHYS_PAGES:
    case _SC_AVPHYS_PAGES:
        return pages(name == _SC_AVPHYS_PAGES);
    case _SC_THREAD_THREADS_MAX:
        return janus_self.thread_limit;
    case _SC_SIGQUEUE_MAX:
        return MAX_QUEUED_SIGNALS;
    case _SC_TIMER_MAX:
        return MAX_TIMERS;
    case _SC_CHILD_MAX:
        return 0;
    case _SC_THREAD_PRIO_INHERIT:
    case _SC_THREAD_PRIO_PROTECT:
        return _POSIX_VERSION;
    case _SC_JOB_CONTROL:
    case _SC_MEMORY_PROTECTION:
    case _SC_MESSAGE_PASSING:
    case _SC_MQ_PRIO_MAX:
    case _SC_RAW_SOCKETS:
    case _SC_SHELL:
    case _SC_SPAWN:
    case _SC_THREAD_PROCESS_SHARED:
    case _SC_XOPEN_SHM:
        return -1;
    default:
        return sysconf_of_linux(name);
    }
}
