#define _GNU_SOURCE
#include "calls.h"

#include <errno.h>
#include <interfaces/system.h>
#include <janus/self.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "descriptors.h"
#include "memory.h"
#include "reports.h"
#include "thread.h"

enum {
    ARCH_SET_FS = 0x1002,
    ARCH_GET_FS,
    ROBUST_LIST_BYTES = 24,
    /* A CPU clock has the complement of an id above these bits. */
    CLOCK_ID_SHIFT = 3,
};

const char *linux_program_path;

static long arch_control(int code, uint64_t address)
{
    uint64_t *fs_base = &janus_context()->linux_thread->fs_base;

    if (code == ARCH_GET_FS)
        return paging_copy_out(address, fs_base, sizeof *fs_base);
    if (code != ARCH_SET_FS)
        return -EINVAL;
    if (address >= FLAT_END)
        return -EPERM;
    *fs_base = address;
    return 0;
}

static long read_link(uint64_t path, uint64_t buffer, int room)
{
    if (room <= 0)
        return -EINVAL;
    long order = paging_compare_text(path, "/proc/self/exe");
    if (order)
        return order < 0 ? order : -ENOSYS;
    size_t length = strnlen(linux_program_path, room);
    long status = paging_copy_out(buffer, linux_program_path, length);
    return status < 0 ? status : (long)length;
}

static long limit(int process, int resource, uint64_t wanted, uint64_t old)
{
    if (wanted || resource != RLIMIT_STACK)
        return -ENOSYS;
    if (process != 0 && process != getpid())
        return -ESRCH;
    return old ? paging_copy_out(old, &(struct rlimit){STACK_BYTES, STACK_BYTES},
                                 sizeof(struct rlimit))
               : 0;
}

/* glibc's start-up refuses a kernel whose release it takes to be too old. */
static long name_system(uint64_t address)
{
    struct utsname names = {"Linux", "", "6.1.0-janus", "Janus", "x86_64", "(none)"};

    strlcpy(names.nodename, janus_self.name, sizeof names.nodename);
    return paging_copy_out(address, &names, sizeof names);
}

static long time_in_seconds(uint64_t address)
{
    const time_t now = time(NULL);

    return address && paging_copy_out(address, &now, sizeof now) < 0 ? -EFAULT : now;
}

static long time_of_day(uint64_t time, uint64_t zone)
{
    struct timeval now;

    gettimeofday(&now, NULL);
    if (time && paging_copy_out(time, &now, sizeof now) < 0)
        return -EFAULT;
    return zone ? paging_copy_out(zone, &(struct timezone){0}, sizeof(struct timezone)) : 0;
}

/* Nothing interrupts it, so there is never a rest to store. */
static long sleep_on(long clock, long flags, long time)
{
    if (!paging_prepare(time, sizeof(struct timespec), FLAT_READ))
        return -EFAULT;
    return janus_linux_call(SYS_clock_nanosleep, clock, flags, time, 0, 0, 0);
}

/* This is how abort ends a program. Were it refused, the C library would fake a CPU exception. */
static long signal_thread(int thread, int signal)
{
    if (thread == getpid() && signal == SIGABRT)
        report_fatal("the program has called abort");
    return -ENOSYS;
}

static long random_bytes(uint64_t buffer, uint64_t bytes, long flags)
{
    if (!paging_prepare(buffer, bytes, FLAT_WRITE))
        return -EFAULT;
    return janus_linux_call(SYS_getrandom, (long)buffer, (long)bytes, flags, 0, 0, 0);
}

/* The program's one thread has the id of its process, and in a CPU clock 0 means either. */
static long read_clock(long number, int clock, uint64_t time)
{
    const bool names_self = clock < 0 && ~(clock >> CLOCK_ID_SHIFT) == getpid();

    if ((time || number == SYS_clock_gettime) &&
        !paging_prepare(time, sizeof(struct timespec), FLAT_WRITE))
        return -EFAULT;
    return janus_linux_call(number, names_self ? clock | -(1 << CLOCK_ID_SHIFT) : clock, (long)time,
                            0, 0, 0, 0);
}

static long serve(const struct linux_call *call)
{
    const long *a = call->arguments;

    switch (call->number) {
    case SYS_read:
        return descriptors_read((int)a[0]);
    case SYS_write:
        return descriptors_write((int)a[0], a[1], a[2]);
    case SYS_writev:
        return descriptors_write_parts((int)a[0], a[1], a[2]);
    case SYS_close:
        return descriptors_close((int)a[0]);
    case SYS_lseek:
        return descriptors_fail((int)a[0], -ESPIPE);
    case SYS_ioctl:
        return descriptors_control((int)a[0], a[1], a[2]);
    case SYS_fstat:
        return descriptors_describe((int)a[0], a[1]);
    case SYS_newfstatat:
        return descriptors_describe_at((int)a[0], a[1], a[2], (int)a[3]);
    case SYS_readlink:
        return read_link(a[0], a[1], (int)a[2]);
    case SYS_readlinkat:
        return read_link(a[1], a[2], (int)a[3]);

    case SYS_brk:
        return memory_brk(a[0]);
    case SYS_mmap:
        return a[5] % PAGE_BYTES      ? -EINVAL
               : a[3] & MAP_ANONYMOUS ? memory_mmap(a[0], a[1], (int)a[2], (int)a[3])
                                      : descriptors_fail((int)a[4], -ENODEV);
    case SYS_munmap:
        return memory_munmap(a[0], a[1]);
    case SYS_mprotect:
        return memory_mprotect(a[0], a[1], (int)a[2]);
    case SYS_mremap:
        return memory_mremap(a[0], a[1], a[2], (int)a[3], a[4]);
    case SYS_madvise:
        return memory_madvise(a[0], a[1], (int)a[2]);

    case SYS_arch_prctl:
        return arch_control((int)a[0], a[1]);
    case SYS_prlimit64:
        return limit((int)a[0], (int)a[1], a[2], a[3]);
    case SYS_uname:
        return name_system(a[0]);
    case SYS_getrandom:
        return random_bytes(a[0], a[1], a[2]);
    case SYS_clock_gettime:
    case SYS_clock_getres:
        return read_clock(call->number, (int)a[0], a[1]);
    case SYS_time:
        return time_in_seconds(a[0]);
    case SYS_gettimeofday:
        return time_of_day(a[0], a[1]);
    case SYS_nanosleep:
        return sleep_on(CLOCK_MONOTONIC, 0, a[0]);
    case SYS_clock_nanosleep:
        return sleep_on(a[0], a[1], a[2]);
    case SYS_tkill:
        return signal_thread((int)a[0], (int)a[1]);
    case SYS_tgkill:
        return signal_thread((int)a[1], (int)a[2]);

    /* What these two register matters only to other threads, and there are none. */
    case SYS_set_robust_list:
        return a[1] == ROBUST_LIST_BYTES ? 0 : -EINVAL;
    case SYS_set_tid_address:
    case SYS_gettid:
        return getpid();

    case SYS_getpid:
    case SYS_getppid:
    case SYS_getuid:
    case SYS_geteuid:
    case SYS_getgid:
    case SYS_getegid:
    case SYS_sched_yield:
        return janus_linux_call(call->number, 0, 0, 0, 0, 0, 0);
    case SYS_exit:
    case SYS_exit_group:
        return system_exit((uint8_t)a[0]);
    default:
        return -ENOSYS;
    }
}

long linux_serve(const struct linux_call *call)
{
    long result = serve(call);

    /* glibc asks for rseq in every program, and does without. */
    if (result == -ENOSYS && call->number != SYS_rseq)
        report_missing(call->number);
    return result;
}
