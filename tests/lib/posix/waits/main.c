#define _GNU_SOURCE
#include <sched.h>

#include "tests.h"

#if __has_include(<janus.h>)
#include <janus.h>
#else
#define janus_create_threads_on(core) ((void)(core), 0)
#endif

pthread_t start(void *(*function)(void *), intptr_t argument)
{
    static unsigned started;
    cpu_set_t cores;
    pthread_t thread;

    CHECK(sched_getaffinity(0, sizeof cores, &cores) == 0);
    CHECK(janus_create_threads_on(++started % CPU_COUNT(&cores)) == 0);
    CHECK(pthread_create(&thread, NULL, function, (void *)argument) == 0);
    return thread;
}

intptr_t join(pthread_t thread)
{
    void *result;

    CHECK(pthread_join(thread, &result) == 0);
    return (intptr_t)result;
}

int main(void)
{
    test_streams();
    test_signals();
    test_readiness();
    test_passing();
    puts("all passed");
}
