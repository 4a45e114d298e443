/* For the programs about terminals, pipes and sockets. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHOW(call) show_result(#call, (long)(call))

static inline long show_result(const char *call, long result)
{
    printf("%.90s = %ld %s\n", call, result, result < 0 ? strerror(errno) : "");
    return result;
}

__attribute__((constructor)) static void write_whole_lines(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
}

static inline void show_bytes(const char *what, const char *bytes, long count)
{
    printf("%s: %s", what, count < 0 ? strerror(errno) : "\"");
    for (long i = 0; i < count; i++)
        printf(bytes[i] >= ' ' && bytes[i] < 0x7f ? "%c" : "<%02x>", (unsigned char)bytes[i]);
    puts(count < 0 ? "" : "\"");
}

static inline long show_read(const char *what, int descriptor, size_t most)
{
    char bytes[200];
    const long count = read(descriptor, bytes, most < sizeof bytes ? most : sizeof bytes);

    show_bytes(what, bytes, count);
    return count;
}

static inline void put(int descriptor, const char *text)
{
    if (write(descriptor, text, strlen(text)) != (long)strlen(text))
        printf("a write failed: %s\n", strerror(errno));
}

static inline int events_of(int descriptor)
{
    struct pollfd asked = {descriptor, POLLIN | POLLOUT | POLLPRI, 0};

    poll(&asked, 1, 0);
    return asked.revents;
}

static inline void await_events(int descriptor, short events)
{
    poll(&(struct pollfd){descriptor, events, 0}, 1, -1);
}

/* Until it ends or stops. */
static inline void show_fate(const char *what, pid_t child)
{
    int status = -1;

    waitpid(child, &status, WUNTRACED);
    printf("%s: status %#x\n", what, status);
}

#define IN_CHILD(statements)                                                                       \
    ({                                                                                             \
        const pid_t child_ = fork();                                                               \
                                                                                                   \
        if (child_ == 0) {                                                                         \
            statements;                                                                            \
            _exit(0);                                                                              \
        }                                                                                          \
        child_;                                                                                    \
    })

static inline sigset_t only(int signal)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

static inline void block(int signal)
{
    const sigset_t set = only(signal);

    sigprocmask(SIG_BLOCK, &set, NULL);
}

static inline siginfo_t await_signal(int signal)
{
    const sigset_t set = only(signal);
    siginfo_t info = {0};

    while (sigwaitinfo(&set, &info) < 0)
        continue;
    return info;
}

/* It takes the signal, if so. */
static inline int was_sent(int signal)
{
    const sigset_t set = only(signal);

    return sigtimedwait(&set, NULL, &(struct timespec){0}) == signal;
}
