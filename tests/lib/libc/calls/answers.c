/* What a component learns about itself, against calls.toml. */
#define _GNU_SOURCE
#include "answers.h"

#include <fcntl.h>
#include <grp.h>
#include <janus.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/membarrier.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <ulimit.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

enum {
    PAGE = 4096,
    MEGABYTE = 1 << 20,
    NOBODY = 65534,
};

/* So that an answer made of old stack bytes is a wrong one. */
static __attribute__((noinline)) void soil_stack(void)
{
    volatile char bytes[2 * PAGE];

    for (size_t i = 0; i < sizeof(bytes); i++)
        bytes[i] = 1;
}

#define ANSWERS(condition) (soil_stack(), CHECK(condition))

static rlim_t limit(int resource)
{
    struct rlimit both;

    CHECK(getrlimit(resource, &both) == 0 && both.rlim_cur == both.rlim_max);
    return both.rlim_cur;
}

static void limits(void)
{
    pthread_attr_t attributes;
    size_t bytes;
    char *lowest;

    CHECK(limit(RLIMIT_DATA) == 4L * MEGABYTE && limit(RLIMIT_STACK) == 256L * 1024);
    CHECK(limit(RLIMIT_NPROC) == 5 && limit(RLIMIT_RTPRIO) == 30 && limit(RLIMIT_CORE) == 0);
    ANSWERS(sysconf(_SC_OPEN_MAX) == 1 << 20 && getdtablesize() == 1 << 20);
    ANSWERS(sysconf(_SC_CHILD_MAX) == 0 && sysconf(_SC_THREAD_THREADS_MAX) == 5);
    ANSWERS(ulimit(UL_GETFSIZE) == (long)(RLIM_INFINITY / 512));
    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    CHECK_FAILS(setrlimit(RLIMIT_CPU, &(struct rlimit){1, 1}), EPERM);

    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    CHECK(pthread_attr_getstack(&attributes, (void **)&lowest, &bytes) == 0 &&
          bytes == 256L * 1024);
    CHECK(*(volatile char *)lowest == 0 && (size_t)((char *)&bytes - lowest) < bytes);
}

static void *map(size_t bytes, int protection, int flags)
{
    return mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

static void memory_figures(void)
{
    struct rusage usage;

    ANSWERS(sysconf(_SC_PHYS_PAGES) == 4 * MEGABYTE / PAGE);
    long before = sysconf(_SC_AVPHYS_PAGES), pages = MEGABYTE / PAGE, tables = 8;
    void *taken = map(MEGABYTE, PROT_READ | PROT_WRITE, 0);
    long fallen = before - sysconf(_SC_AVPHYS_PAGES);

    CHECK(before < 4 * pages && fallen >= pages && fallen < pages + tables);
    CHECK(munmap(taken, MEGABYTE) == 0 && sysconf(_SC_AVPHYS_PAGES) == before);
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss > 1024 && usage.ru_maxrss < 4096);
}

static void memory_refusals(void)
{
    void *page = map(PAGE, PROT_READ | PROT_WRITE, MAP_NORESERVE | MAP_POPULATE);

    CHECK_FAILS(map(PAGE, PROT_READ | PROT_WRITE, MAP_32BIT), ENOMEM);
    CHECK_FAILS(map(PAGE, PROT_READ | PROT_WRITE, MAP_GROWSDOWN), ENOTSUP);
    CHECK(page != MAP_FAILED && madvise(page, PAGE, MADV_WILLNEED) == 0 && mlock(page, PAGE) == 0);
    CHECK_FAILS(madvise(page, PAGE, MADV_REMOVE), EINVAL);
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0 && munlock(page, PAGE) == 0 && !munlockall());
    CHECK_FAILS(mlockall(0), EINVAL);
    CHECK(mlock(&page, sizeof(page)) == 0 && munmap(page, PAGE) == 0);
    CHECK_FAILS(mlock(page, 1), ENOMEM);
}

static void *report_core(void *core)
{
    *(int *)core = sched_getcpu();
    return NULL;
}

static void cores(void)
{
    cpu_set_t set;
    pthread_t thread;
    int core = 0;

    CHECK(sysconf(_SC_NPROCESSORS_ONLN) == 2 && get_nprocs_conf() == 2 && sched_getcpu() == 0);
    memset(&set, 0xff, sizeof(set));
    CHECK(sched_getaffinity(0, sizeof(set), &set) == 0 && CPU_COUNT(&set) == 2);
    CHECK(janus_create_threads_on(1) == 0);
    CHECK(pthread_create(&thread, 0, report_core, &core) == 0);
    CHECK(pthread_join(thread, NULL) == 0 && core == 1);
}

static void *stay(void *unused)
{
    pause();
    return unused;
}

/* With a second thread, for which musl would use a signal of its own. */
static void identity(void)
{
    struct utsname names;
    char name[16];
    uid_t ids[3];
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, stay, NULL) == 0);
    CHECK(setuid(NOBODY) == 0 && setegid(NOBODY) == 0 && setreuid(-1, -1) == 0);
    CHECK_FAILS(setuid(0), EPERM);
    CHECK_FAILS(setresgid(-1, 0, -1), EPERM);
    CHECK_FAILS(setgroups(0, NULL), ENOSYS);
    CHECK_FAILS(membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0), ENOSYS);
    CHECK(getresuid(ids, ids + 1, ids + 2) == 0 && ids[2] == NOBODY && getgroups(0, NULL) == 0);
    CHECK(getuid() == NOBODY && geteuid() == NOBODY && getgid() == NOBODY && getegid() == NOBODY);
    CHECK(setgid(NOBODY) == 0 && setregid(NOBODY, -1) == 0 && setresuid(-1, -1, NOBODY) == 0);
    CHECK(getresgid(ids, ids + 1, ids + 2) == 0 && ids[0] == NOBODY);
    CHECK(getpgrp() == getpid() && getsid(0) == getpid());
    CHECK(umask(077) == 022 && umask(0) == 077);
    CHECK(uname(&names) == 0 && strcmp(names.sysname, "Janus") == 0);
    CHECK(gethostname(name, sizeof(name)) == 0 && strcmp(name, "calls") == 0);
    ANSWERS(getdomainname(name, sizeof(name)) == 0 && strcmp(name, "(none)") == 0);
}

static void what_is_missing_is_not_promised(void)
{
    const int options[] = {_SC_MEMORY_PROTECTION, _SC_MESSAGE_PASSING, _SC_SHELL, _SC_SPAWN,
                           _SC_THREAD_PROCESS_SHARED};
    double load;

    for (size_t i = 0; i < sizeof(options) / sizeof(*options); i++)
        CHECK(sysconf(options[i]) == -1);
    CHECK(sysconf(_SC_TIMERS) > 0 && sysconf(_SC_CPUTIME) > 0 && system(NULL) == 0);
    CHECK_FAILS(getloadavg(&load, 1), ENOSYS);
    CHECK_FAILS(nice(1), ENOSYS);
    CHECK_FAILS(wait(NULL), ECHILD);
    CHECK_FAILS(clock_settime(CLOCK_REALTIME, &(struct timespec){1, 0}), EPERM);
    CHECK_FAILS(getrandom(&load, sizeof(load), 0x100), EINVAL);
}

static void robust_list(void)
{
    void *list = NULL;
    size_t bytes = 0;

    CHECK(syscall(SYS_get_robust_list, 0, &list, &bytes) == 0 && bytes == 3 * sizeof(long));
    CHECK(list && *(void **)list == list);
}

static void named_semaphores(void)
{
    sem_t *first = sem_open("/name", O_CREAT | O_EXCL, 0600, 1);

    CHECK(first != SEM_FAILED && sem_open("/name", 0) == first && sem_close(first) == 0);
    CHECK(sem_open("/name", O_CREAT | O_EXCL, 0600, 1) == SEM_FAILED && errno == EEXIST);
    CHECK(sem_unlink("/name") == 0 && sem_open("/name", 0) == SEM_FAILED && errno == ENOENT);
    CHECK(sem_trywait(first) == 0 && sem_close(first) == 0);
}

static void closing_closes(void)
{
    struct winsize size = {1, 1, 1, 1};
    char byte;

    CHECK(ioctl(1, TIOCGWINSZ, &size) == 0 && size.ws_col == 0 && close(0) == 0);
    CHECK_FAILS(read(0, &byte, 1), EBADF);
    CHECK_FAILS(close(0), EBADF);
    CHECK(!isatty(0) && close(2) == 0);
    CHECK_FAILS(write(2, "x", 1), EBADF);
}

void run_answer_checks(void)
{
    RUN(limits);
    RUN(memory_figures);
    RUN(memory_refusals);
    RUN(cores);
    RUN(identity);
    RUN(what_is_missing_is_not_promised);
    RUN(robust_list);
    RUN(named_semaphores);
    RUN(closing_closes);
}
