#define _GNU_SOURCE
#include "tests.h"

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
