/* What a component is, as a process: its ids, limits and use. Linked only into programs that ask.
 */
#define _GNU_SOURCE
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/times.h>
#include <sys/utsname.h>

#include "lib/libc/signals/pending.h"
#include "lib/libc/time/times.h"
#include "lib/posix/core/bounds.h"
#include "life.h"
#include "linux.h"
#include "memory/mappings.h"
#include "musl.h"
#include "posix/entrance.h"
#include "services.h"
#include "thread_state.h"

enum {
    CLOCK_TICK = 10000000, /* as _SC_CLK_TCK has it */
};

static rlim_t limit_of(int resource)
{
    uint64_t total = 0, left = 0;

    switch (resource) {
    case RLIMIT_DATA:
        system_memory(&total, &left);
        return total;
    case RLIMIT_STACK:
        return janus_self.stack_bytes;
    case RLIMIT_NPROC:
        return janus_self.thread_limit;
    case RLIMIT_SIGPENDING:
        return MAX_QUEUED_SIGNALS;
    case RLIMIT_RTPRIO:
        return janus_linux_priority_limit(SCHED_FIFO, true);
    case RLIMIT_CORE:
    case RLIMIT_MSGQUEUE:
    case RLIMIT_NICE:
        return 0;
    default:
        return RLIM_INFINITY;
    }
}

/* It can be lowered, and raised again to its maximum. */
static long limit_descriptors(const struct rlimit *wanted, struct rlimit *old)
{
    static struct rlimit limit = {POSIX_MAX_DESCRIPTORS, POSIX_MAX_DESCRIPTORS};
    struct rlimit before = limit;

    if (wanted && wanted->rlim_max > limit.rlim_max)
        return -EPERM;
    if (wanted)
        limit = *wanted;
    if (wanted && linked_posix())
        *janus_posix->descriptor_limit = limit.rlim_cur;
    if (old)
        *old = before;
    return 0;
}

/* The spec sets the other limits, and nothing changes them. */
static long limits(int process, unsigned resource, const struct rlimit *wanted, struct rlimit *old)
{
    if (process != 0 && process != janus_process_id())
        return -ESRCH;
    if (resource >= RLIMIT_NLIMITS || (wanted && wanted->rlim_cur > wanted->rlim_max))
        return -EINVAL;
    if (resource == RLIMIT_NOFILE)
        return limit_descriptors(wanted, old);
    rlim_t limit = limit_of((int)resource);

    if (wanted && (wanted->rlim_cur != limit || wanted->rlim_max != limit))
        return -EPERM;
    if (old)
        *old = (struct rlimit){limit, limit};
    return 0;
}

/* All time counts as user time. Linux's structure ends where musl's reserved words start. */
static long usage(int who, struct rusage *used)
{
    uint64_t time = 0, total = 0, left = 0;

    if (who != RUSAGE_SELF && who != RUSAGE_THREAD && who != RUSAGE_CHILDREN)
        return -EINVAL;
    if (who != RUSAGE_CHILDREN) {
        int clock = who == RUSAGE_SELF ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_THREAD_CPUTIME_ID;
        long status = janus_cpu_time(clock, &time);

        if (status < 0)
            return status;
        system_memory(&total, &left);
    }
    memset(used, 0, offsetof(struct rusage, __reserved));
    used->ru_utime = (struct timeval){(time_t)(time / SECOND), (long)(time % SECOND / 1000)};
    used->ru_maxrss =
        who == RUSAGE_CHILDREN ? 0 : (long)((total - left + janus_mappings_below_peak()) / 1024);
    return 0;
}

static long ticks(struct tms *used)
{
    uint64_t time = 0;

    janus_cpu_time(CLOCK_PROCESS_CPUTIME_ID, &time);
    if (used)
        *used = (struct tms){.tms_utime = (clock_t)(time / CLOCK_TICK)};
    return (long)(janus_now() / CLOCK_TICK);
}

static long names(struct utsname *system)
{
    *system = (struct utsname){.sysname = "Janus", .machine = "x86_64", .domainname = "(none)"};
    strlcpy(system->nodename, janus_self.name, sizeof(system->nodename));
    return 0;
}

static long cores(int tid, size_t bytes, uint64_t *set)
{
    if (tid != 0 && tid != janus_process_id() && tid != own_tid() && !janus_own_thread(tid))
        return -ESRCH;
    if (bytes == 0 || bytes % sizeof(*set))
        return -EINVAL;
    /* A caller's thread may be on a core that is not this component's. */
    *set = janus_self.cores | (tid == 0 || tid == own_tid() ? 1ULL << janus_active_core() : 0);
    return sizeof(*set);
}

static long current_core(unsigned *core, unsigned *node)
{
    if (core)
        *core = janus_active_core();
    if (node)
        *node = 0;
    return 0;
}

static bool keeps_id(long id)
{
    return (int)id == -1 || (int)id == NOBODY;
}

static long identity(long number, long a, long b, long c)
{
    switch (number) {
    case SYS_getpgid:
    case SYS_getsid:
        return (int)a == 0 || (int)a == janus_process_id() ? janus_process_id() : -ESRCH;
    case SYS_getresuid:
    case SYS_getresgid:
        *(uid_t *)a = *(uid_t *)b = *(uid_t *)c = NOBODY;
        return 0;
    case SYS_getgroups:
        return (int)a < 0 ? -EINVAL : 0;
    case SYS_setuid:
    case SYS_setgid:
        return (int)a == NOBODY ? 0 : -EPERM;
    case SYS_setreuid:
    case SYS_setregid:
        return keeps_id(a) && keeps_id(b) ? 0 : -EPERM;
    case SYS_setresuid:
    case SYS_setresgid:
        return keeps_id(a) && keeps_id(b) && keeps_id(c) ? 0 : -EPERM;
    default:
        return -ENOSYS;
    }
}

long janus_linux_process_call(long number, long a, long b, long c, long d)
{
    switch (number) {
    case SYS_prlimit64:
        return limits((int)a, b, (struct rlimit *)c, (struct rlimit *)d);
    case SYS_getrusage:
        return usage((int)a, (struct rusage *)b);
    case SYS_times:
        return ticks((struct tms *)a);
    case SYS_uname:
        return names((struct utsname *)a);
    case SYS_sched_getaffinity:
        return cores((int)a, b, (uint64_t *)c);
    case SYS_getcpu:
        return current_core((unsigned *)a, (unsigned *)b);
    default:
        return identity(number, a, b, c);
    }
}
