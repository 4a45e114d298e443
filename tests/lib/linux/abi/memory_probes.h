/* Ways to look at a program's own memory that survive a fault. */
#pragma once

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "tests/lib/linux/programs/raw.h"

#define SHARED_ZEROS (MAP_SHARED | MAP_ANONYMOUS)

static _Thread_local sigjmp_buf way_back;
static _Thread_local volatile int fault;

static void note_fault(int signal, siginfo_t *info, void *context)
{
    (void)context;
    fault = -(100 * signal + info->si_code);
    siglongjmp(way_back, 1);
}

__attribute__((constructor)) static void catch_faults(void)
{
    const struct sigaction action = {.sa_sigaction = note_fault,
                                     .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};

    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGBUS, &action, NULL);
    (void)setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
}

/* A fault gives its signal in the hundreds and its code, negated. */
static inline int peek(const void *address)
{
    return sigsetjmp(way_back, 0) ? fault : *(const volatile unsigned char *)address;
}

static inline int poke(void *address, int value)
{
    if (sigsetjmp(way_back, 0))
        return fault;
    *(volatile char *)address = (char)value;
    return 0;
}

static inline char *map_file(long pages, int protection, int flags, int file, long first_page)
{
    return (char *)RAW(SYS_mmap, 0, pages * PAGE, protection, flags, file, first_page * PAGE);
}

static inline int status_of(pid_t child)
{
    int status = -1;

    waitpid(child, &status, 0);
    return status;
}

#define IN_CHILD(...)                                                                              \
    do {                                                                                           \
        const pid_t child = fork();                                                                \
                                                                                                   \
        if (child == 0) {                                                                          \
            __VA_ARGS__;                                                                           \
            _exit(0);                                                                              \
        }                                                                                          \
        printf("child: %#x\n", status_of(child));                                                  \
    } while (0)
