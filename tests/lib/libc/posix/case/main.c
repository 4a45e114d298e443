/* Runs one case, and is built afresh for the next. */
#include <interfaces/suite.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "tests/lib/libc/posix/cases.h"

enum {
    NEEDS_FORK = 77,
    USUAL_DESCRIPTORS = 1024, /* as on Linux; a case opens all that it may */
};

/* Many cases ignore a failed fork, and some would then pass without having tested anything. */
static void give_up(void)
{
    _Exit(NEEDS_FORK);
}

int main(int count, char **arguments)
{
    pthread_atfork(give_up, NULL, NULL);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){USUAL_DESCRIPTORS, USUAL_DESCRIPTORS});
    return posix_cases[suite_current()].main(count, arguments);
}
