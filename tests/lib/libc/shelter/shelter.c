/* A server that keeps its callers' threads, and handles its own faults on them. */
#include <interfaces/shelter.h>
#include <janus.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>

#include "tests/lib/libc/check.h"

static sem_t arrived, released;
static sigjmp_buf escape;
static uint64_t word;

static void leave(int number, siginfo_t *information, void *context)
{
    (void)number, (void)context;
    siglongjmp(escape, information->si_code);
}

void janus_init(void)
{
    const struct sigaction action = {.sa_sigaction = leave, .sa_flags = SA_SIGINFO};

    CHECK(sem_init(&arrived, 0, 0) == 0 && sem_init(&released, 0, 0) == 0);
    /* If a client's signal ever came here, `leave` would fault. */
    CHECK(sigaction(SIGSEGV, &action, NULL) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
}

long serve_shelter_wait(void)
{
    return sem_post(&arrived) || sem_wait(&released);
}

long serve_shelter_await_waiter(void)
{
    return sem_wait(&arrived);
}

long serve_shelter_release(void)
{
    return sem_post(&released);
}

long serve_shelter_peek(uint64_t address)
{
    int code = sigsetjmp(escape, 1);

    if (!code)
        word = *(volatile uint64_t *)address;
    return code;
}

long serve_shelter_own_word(uint64_t *address)
{
    *address = (uint64_t)&word;
    return 0;
}
