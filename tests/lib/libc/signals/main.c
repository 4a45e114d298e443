#include "shared.h"

atomic_int handled;
_Atomic pthread_t handled_by;
siginfo_t last_signal;

static atomic_bool is_announced;

static void note(int number, siginfo_t *information, void *context)
{
    CHECK(number == information->si_signo && context);
    last_signal = *information;
    handled_by = pthread_self();
    handled++;
}

void catch_signal(int number, int flags)
{
    struct sigaction action = {.sa_sigaction = note, .sa_flags = SA_SIGINFO | flags};

    CHECK(sigaction(number, &action, NULL) == 0);
    handled = 0;
}

sigset_t only(int number)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

void mask(int how, int number)
{
    sigset_t set = only(number);

    CHECK(pthread_sigmask(how, &set, NULL) == 0);
}

pthread_t start(void *(*function)(void *), void *argument)
{
    pthread_t thread;

    is_announced = false;
    CHECK(pthread_create(&thread, NULL, function, argument) == 0);
    AWAIT(is_announced);
    return thread;
}

void announce(void)
{
    is_announced = true;
}

void *join(pthread_t thread)
{
    void *result;

    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

int main(void)
{
    CHECK(janus_create_threads_on(63 - __builtin_clzll(janus_cores())) == 0);
    run_thread_checks();
    run_queue_checks();
    run_timer_checks();
    run_cancellation_checks();
    return 0;
}
