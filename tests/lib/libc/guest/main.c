/* What becomes of signals where Janus has no likeness on Linux: in servers, and by its scheduler.
 */
#define _GNU_SOURCE
#include <interfaces/control.h>
#include <interfaces/shelter.h>
#include <janus.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

static pthread_t main_thread;
static _Atomic pthread_t handled_by;
static sigjmp_buf escape;
static volatile greg_t error_code;

static void note(int number)
{
    (void)number;
    handled_by = pthread_self();
}

static void leave(int number, siginfo_t *information, void *context)
{
    (void)number;
    error_code = ((ucontext_t *)context)->uc_mcontext.gregs[REG_ERR];
    siglongjmp(escape, information->si_code);
}

static void *signal_the_waiter(void *unused)
{
    CHECK(shelter_await_waiter() == 0 && pthread_kill(main_thread, SIGUSR1) == 0);
    CHECK(usleep(1000) == 0 && !handled_by && shelter_release() == 0);
    return unused;
}

static void wait_in_the_server_beside(void *(*function)(void *))
{
    pthread_t thread;

    handled_by = NULL;
    CHECK(pthread_create(&thread, NULL, function, NULL) == 0);
    CHECK(shelter_wait() == 0);
    pthread_t first = handled_by;
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(first == (function == signal_the_waiter ? main_thread : thread));
}

static void a_signal_waits_for_its_thread_to_come_back(void)
{
    wait_in_the_server_beside(signal_the_waiter);
}

static void *signal_the_component(void *unused)
{
    clockid_t clock = 0;
    struct timespec before = {0}, after = {0};

    /* Once main has blocked, its clock stands. */
    CHECK(shelter_await_waiter() == 0 && pthread_getcpuclockid(main_thread, &clock) == 0);
    do
        CHECK(!clock_gettime(clock, &before) && !usleep(1000) && !clock_gettime(clock, &after));
    while (before.tv_nsec != after.tv_nsec);
    CHECK(kill(getpid(), SIGUSR1) == 0 && shelter_release() == 0);
    return unused;
}

static void another_thread_stands_in_for_one_that_is_blocked_in_a_server(void)
{
    wait_in_the_server_beside(signal_the_component);
}

static void a_server_handles_its_fault_on_the_callers_thread(void)
{
    static const uint64_t own_word = 1;

    CHECK(shelter_peek(0) == SEGV_MAPERR && shelter_peek((uint64_t)&own_word) == SEGV_MAPERR);
}

static void a_neighbours_page_faults_like_no_page(void)
{
    static uint64_t address;

    CHECK(shelter_own_word(&address) == 0);
    int code = sigsetjmp(escape, 1);
    if (!code)
        __asm__ volatile("testb $0, (%0)" : : "r"(address) : "cc", "memory");
    CHECK(code == SEGV_MAPERR && error_code == 4); /* from user mode, and nothing else */
}

static _Atomic uint32_t spinner;

static void *spin_until_handled(void *unused)
{
    spinner = janus_thread();
    while (!handled_by)
        continue;
    return unused;
}

static void a_signal_outlasts_the_revocation_of_its_thread(void)
{
    pthread_t thread = NULL;

    handled_by = NULL;
    CHECK(pthread_create(&thread, NULL, spin_until_handled, NULL) == 0);
    while (!spinner)
        sched_yield();
    CHECK(control_revoke_thread(spinner) == 0 && pthread_kill(thread, SIGUSR1) == 0);
    CHECK(!handled_by && control_delegate_thread(spinner) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

static void a_timer_interrupts_a_thread_that_never_takes_turns(void)
{
    struct sched_param highest = {.sched_priority = sched_get_priority_max(SCHED_FIFO)};

    handled_by = NULL;
    CHECK(pthread_setschedparam(main_thread, SCHED_FIFO, &highest) == 0 && ualarm(1000, 0) == 0);
    while (!handled_by)
        continue;
}

int main(void)
{
    const struct sigaction action = {.sa_sigaction = leave, .sa_flags = SA_SIGINFO};

    main_thread = pthread_self();
    CHECK(signal(SIGUSR1, note) != SIG_ERR && signal(SIGALRM, note) != SIG_ERR);
    CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
    RUN(a_signal_waits_for_its_thread_to_come_back);
    RUN(another_thread_stands_in_for_one_that_is_blocked_in_a_server);
    RUN(a_server_handles_its_fault_on_the_callers_thread);
    RUN(a_neighbours_page_faults_like_no_page);
    RUN(a_signal_outlasts_the_revocation_of_its_thread);
    RUN(a_timer_interrupts_a_thread_that_never_takes_turns);
    return 0;
}
