#include <sched.h>

#include "tests.h"

#if __has_include(<interfaces/sched.h>)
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

int main(void)
{
    test_tcp("127.0.0.1");
    test_udp("127.0.0.1");
    test_tcp("::1");
    test_udp("::1");
    test_ports();
    puts("all passed");
}
