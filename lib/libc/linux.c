/* Where every Linux system call arrives: from musl directly, or reflected by the kernel. */
#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>

#include "linux.h"
#include "musl.h"
#include "posix/entrance.h"
#include "services.h"
#include "thread_state.h"

#pragma weak janus_linux_mincore
#pragma weak janus_linux_process_call
#pragma weak janus_linux_signal_call
#pragma weak janus_linux_timer_call

/* As on Linux, a wait without a timeout goes on after handlers that have SA_RESTART. */
static long futex(volatile int *word, int operation, int value, long timeout_or_count)
{
    long result;

    while ((result = janus_linux_futex(word, operation, value, timeout_or_count)) == -EINTR &&
           !timeout_or_count && may_restart())
        let_signals_in();
    return result;
}

/* musl asks for its list before it makes a mutex robust, and walks it itself when a thread ends. */
static long robust_list(int tid, void **list, size_t *bytes)
{
    if (tid != 0 && tid != own_tid())
        return -EPERM;
    *list = &__pthread_self()->robust_list;
    *bytes = sizeof(__pthread_self()->robust_list);
    return 0;
}

static long linked_on_use(long number, long a, long b, long c, long d)
{
    if (number == SYS_mincore && janus_linux_mincore)
        return janus_linux_mincore(a, b, (unsigned char *)c);
    if (group_of_call(number) == PROCESS_CALLS && janus_linux_process_call)
        return janus_linux_process_call(number, a, b, c, d);
    if (group_of_call(number) == SIGNAL_CALLS && janus_linux_signal_call)
        return janus_linux_signal_call(number, a, b, c);
    if (group_of_call(number) == TIMER_CALLS && janus_linux_timer_call)
        return janus_linux_timer_call(number, a, b, c, d);
    return -ENOSYS;
}

/* Its priority and its identity. */
static long about_the_caller(long number, long a, long b, long c, long d)
{
    switch (number) {
    case SYS_sched_get_priority_min:
    case SYS_sched_get_priority_max:
        return janus_linux_priority_limit((int)a, number == SYS_sched_get_priority_max);
    case SYS_sched_setscheduler:
        return janus_linux_set_policy((int)a, (int)b, (const int *)c);
    case SYS_sched_setparam:
        return janus_linux_set_priority((int)a, (const int *)b);
    case SYS_sched_getparam:
        return janus_linux_get_priority((int)a, (int *)b);
    case SYS_sched_getscheduler:
        return janus_linux_get_policy((int)a);

    case SYS_getpid:
        return janus_process_id();
    case SYS_getppid:
        return 0;
    case SYS_getuid:
    case SYS_geteuid:
    case SYS_getgid:
    case SYS_getegid:
        return NOBODY;
    default:
        return linked_on_use(number, a, b, c, d);
    }
}

long janus_linux_other_call(long number, long a, long b, long c, long d, long e, long f)
{
    switch (number) {
    case SYS_madvise:
    case SYS_mlock:
    case SYS_mmap:
    case SYS_mprotect:
    case SYS_mremap:
    case SYS_msync:
    case SYS_munlock:
    case SYS_munmap:
        return janus_linux_memory_call(number, a, b, c, d, e, f);
    case SYS_brk:
        /* The break never moves, so allocators turn to mmap, whose pages all of them can reuse. */
        return (long)(janus_self.base + HEAP_AREA);
    case SYS_mlockall:
        return a & ~MCL_ONFAULT && !(a & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)) ? 0 : -EINVAL;
    case SYS_munlockall:
        return 0;
    default:
        return about_the_caller(number, a, b, c, d);
    }
}

/* In a program without lib/posix, whose only descriptors are the console's. */
static long about_the_console(long number, long a, long b, long c, long d, long e, long f)
{
    switch (number) {
    case SYS_write:
        return janus_linux_writev((int)a, &(struct iovec){(void *)b, c}, 1);
    case SYS_writev:
        return janus_linux_writev((int)a, (struct iovec *)b, (int)c);
    case SYS_read:
    case SYS_readv:
        return janus_linux_read((int)a);
    case SYS_ioctl:
        return janus_linux_ioctl((int)a, b, (void *)c);
    case SYS_fstat:
        return janus_linux_fstat((int)a, (struct stat *)b);
    case SYS_lseek:
        return janus_linux_if_console((int)a, -ESPIPE);
    case SYS_close:
        return janus_linux_close((int)a);
    default:
        return janus_linux_other_call(number, a, b, c, d, e, f);
    }
}

static long serve(long number, long a, long b, long c, long d, long e, long f)
{
    switch (number) {
    case SYS_futex:
        return futex((volatile int *)a, (int)b, (int)c, d);
    case SYS_sched_yield:
        return sched_yield_now();

    case SYS_clock_gettime:
        return janus_linux_clock_gettime((int)a, (struct timespec *)b);
    case SYS_clock_getres:
        return janus_linux_clock_getres((int)a, (struct timespec *)b);
    case SYS_clock_settime:
        return janus_linux_clock_settime((int)a, (struct timespec *)b);
    case SYS_clock_nanosleep:
        return janus_linux_sleep((int)a, (int)b, (struct timespec *)c, (struct timespec *)d);
    case SYS_nanosleep:
        return janus_linux_sleep(CLOCK_MONOTONIC, 0, (struct timespec *)a, (struct timespec *)b);
    case SYS_pause:
        return janus_linux_sleep(CLOCK_MONOTONIC, 0, NULL, NULL);

    case SYS_wait4:
    case SYS_waitid:
        return -ECHILD;

    case SYS_rt_sigprocmask:
        return janus_linux_sigprocmask((int)a, (uint64_t *)b, (uint64_t *)c);
    case SYS_rt_sigsuspend:
        return janus_linux_sigsuspend((uint64_t *)a);

    case SYS_gettid:
        return own_tid();
    case SYS_set_tid_address:
        own_state()->cleared_at_exit = (volatile int *)a;
        return own_tid();
    case SYS_get_robust_list:
        return robust_list((int)a, (void **)b, (size_t *)c);
    case SYS_exit:
        janus_linux_exit_thread();
    case SYS_exit_group:
        if (linked_posix())
            janus_posix->end();
        return system_exit((int)a);

    case SYS_getrandom:
        return c & ~(GRND_NONBLOCK | GRND_RANDOM | GRND_INSECURE)
                   ? -EINVAL
                   : janus_linux_getrandom((void *)a, b);
    default:
        return (linked_posix() ? janus_posix->enter : about_the_console)(number, a, b, c, d, e, f);
    }
}

long janus_linux_call(long number, long a, long b, long c, long d, long e, long f)
{
    janus_hold_signals();
    long result = serve(number, a, b, c, d, e, f);

    janus_release_signals();
    return result;
}
