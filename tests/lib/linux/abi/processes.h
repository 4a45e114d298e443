/* What the programs about processes and futexes share. Their output is not buffered. */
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
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHOW(call) (errno = 0, show(#call, (long)(call)))

static inline long show(const char *call, long result)
{
    dprintf(1, "%.90s = %ld%s%s\n", call, result, result == -1 ? " " : "",
            result == -1 ? strerror(errno) : "");
    return result;
}

/* A child that runs these statements, and then ends with 0. */
#define CHILD(...)                                                                                 \
    ({                                                                                             \
        const pid_t child_ = fork();                                                               \
        if (child_ == 0) {                                                                         \
            __VA_ARGS__;                                                                           \
            _exit(0);                                                                              \
        }                                                                                          \
        child_;                                                                                    \
    })

static inline int status_of(pid_t child, int options)
{
    int status = -1;

    waitpid(child, &status, options);
    return status;
}

/* So that what it changes does not last. */
#define IN_CHILD(function) dprintf(1, #function ": %#x\n", status_of(CHILD(function()), 0))

/* One process or thread waits at it until another opens it. */
struct gate {
    int ends[2];
};

static inline struct gate new_gate(void)
{
    struct gate gate;

    if (pipe(gate.ends))
        abort();
    return gate;
}

static inline void wait_at(const struct gate *gate)
{
    while (read(gate->ends[0], &(char){0}, 1) != 1)
        continue;
}

static inline void open_gate(const struct gate *gate)
{
    if (write(gate->ends[1], "", 1) != 1)
        abort();
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, function, argument))
        abort();
    return thread;
}

static inline long result_of(pthread_t thread)
{
    void *result = NULL;

    pthread_join(thread, &result);
    return (long)result;
}

static inline void *shared_page(void)
{
    return mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static inline void block_signal(int signal)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, signal);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

static inline siginfo_t await_signal(int signal)
{
    siginfo_t info;
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, signal);
    while (sigwaitinfo(&set, &info) < 0)
        continue;
    return info;
}

static inline void *pause_for_ever(void *unused)
{
    while (pause() < 0)
        continue;
    return unused;
}
