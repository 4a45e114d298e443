/* What the programs about files and /proc share. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static inline long show_result(const char *call, long result)
{
    if (result < 0)
        printf("%.100s: %s\n", call, strerror(errno));
    else
        printf("%.100s = %ld\n", call, result);
    fflush(stdout);
    return result;
}

#define SHOW(call) show_result(#call, (long)(call))

/* For what only prepares a test. */
#define MUST(call)                                                                                 \
    ({                                                                                             \
        const long must_ = (long)(call);                                                           \
        if (must_ < 0)                                                                             \
            exit((int)show_result(#call, must_));                                                  \
        must_;                                                                                     \
    })

static inline long number_in(const char *text)
{
    return strtol(text, NULL, 10);
}

static inline int make_file(const char *path, mode_t mode)
{
    const int file = MUST(open(path, O_RDWR | O_CREAT | O_EXCL, 0600));

    MUST(fchmod(file, mode));
    return file;
}

/* Runs the function in a process of its own, and gives its status. */
static inline int in_child(void (*function)(void))
{
    int status;

    fflush(stdout);
    const pid_t child = MUST(fork());

    if (child == 0) {
        function();
        exit(0);
    }
    MUST(waitpid(child, &status, 0));
    return status;
}
