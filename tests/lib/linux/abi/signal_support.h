/* What the programs on signals and time share. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SHOW(call) (errno = 0, show(#call, (long)(call)))

enum {
    MILLISECOND = 1000000,
    SECOND = 1000000000,
};

static inline void show(const char *call, long result)
{
    printf("%s = %ld, errno %d\n", call, result, result < 0 ? errno : 0);
}

/* So that a fork copies no text, and a child's death loses none. */
static __attribute__((constructor)) void print_by_lines(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

static inline void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags)
{
    sigaction(signal, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags},
              NULL);
}

static inline void do_nothing(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info, (void)context;
}

static inline sigset_t set_of(int signal)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

static inline void mask(int how, int signal)
{
    const sigset_t set = set_of(signal);

    pthread_sigmask(how, &set, NULL);
}

static inline unsigned long blocked_now(void)
{
    unsigned long set;

    syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &set, sizeof set);
    return set;
}

static inline unsigned long pending_now(void)
{
    unsigned long set;

    syscall(SYS_rt_sigpending, &set, sizeof set);
    return set;
}

static inline siginfo_t await(int signal)
{
    const sigset_t set = set_of(signal);
    siginfo_t info = {0};

    while (sigwaitinfo(&set, &info) < 0)
        continue;
    return info;
}

static inline int64_t read_clock(clockid_t clock)
{
    struct timespec time;

    return clock_gettime(clock, &time) ? -1 : time.tv_sec * SECOND + time.tv_nsec;
}

static inline pid_t start_child(void (*function)(void))
{
    const pid_t child = fork();

    if (child == 0) {
        function();
        _exit(0);
    }
    return child;
}

/* Without the bit for a core dump, which depends on the host. */
static inline int status_of(pid_t child, int options)
{
    int status = -1;

    while (waitpid(child, &status, options) < 0 && errno == EINTR)
        continue;
    return WIFSIGNALED(status) ? WTERMSIG(status) : status;
}

#define IN_CHILD(function) printf(#function ": status %#x\n", status_of(start_child(function), 0))

/* Of a process or a thread: 'S' while it sleeps, and 'T' while it is stopped. */
static inline void await_state(pid_t process, pid_t thread, char state)
{
    char path[64], text[512];

    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", process, thread);
    for (;; sched_yield()) {
        const int file = open(path, O_RDONLY);
        const ssize_t bytes = read(file, text, sizeof text - 1);

        close(file);
        if (bytes <= 0)
            exit(9);
        text[bytes] = '\0';
        if (strrchr(text, ')')[2] == state)
            return;
    }
}
