/* For components that test themselves. The test's Python side looks for each "passed" line. */
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check(int holds, const char *condition, const char *file, int line)
{
    if (!holds) {
        (void)fprintf(stderr, "FAILED %s:%d: %s (errno %d)\n", file, line, condition, errno);
        exit(1);
    }
}

#define CHECK(condition) check(!!(condition), #condition, __FILE_NAME__, __LINE__)
#define CHECK_FAILS(call, error) (errno = 0, CHECK((long)(call) == -1 && errno == (error)))
#define RUN(test) (test(), (void)printf("passed %s\n", #test))
