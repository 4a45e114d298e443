#include "shared.h"

#if __has_include(<janus.h>)
#include <janus.h>
#endif

void catch_signal(int number, handler *function, int flags)
{
    struct sigaction action = {.sa_sigaction = function, .sa_flags = SA_SIGINFO | flags};

    CHECK(sigaction(number, &action, NULL) == 0);
}

void mask(int how, int number)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, number);
    CHECK(pthread_sigmask(how, &set, NULL) == 0);
}

void use_other_stack(void *stack)
{
    CHECK(sigaltstack(&(stack_t){stack, stack ? 0 : SS_DISABLE, OTHER_STACK_BYTES}, NULL) == 0);
}

pthread_t start(void *(*function)(void *))
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, function, NULL) == 0);
    return thread;
}

void *join(pthread_t thread)
{
    void *result;

    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

int main(void)
{
#if __has_include(<janus.h>)
    CHECK(janus_create_threads_on(63 - __builtin_clzll(janus_cores())) == 0);
#endif
    run_faults();
    run_registers();
    run_interruptions();
    return 0;
}
