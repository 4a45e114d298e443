/* Which thread gets a signal, and what becomes of its wait. */
#define _GNU_SOURCE
#include <poll.h>
#include <semaphore.h>
#include <sys/select.h>

#include "shared.h"

enum {
    HOUR = 3600,
    KINDS_OF_WAIT = 9,
    ROUNDS = 500,
};

static sem_t semaphore;
static atomic_bool has_waited;

static void *wait_once(void *kind)
{
    struct timespec hour = {HOUR, 0}, left = {0}, end = {time(NULL) + HOUR, 0};
    sigset_t other = only(SIGUSR2);

    announce();
    switch ((long)kind) {
    case 0:
        CHECK_FAILS(nanosleep(&hour, &left), EINTR);
        CHECK(left.tv_sec > 0 && left.tv_sec < HOUR);
        break;
    case 1:
        CHECK_FAILS(pause(), EINTR);
        break;
    case 2:
        CHECK_FAILS(poll(NULL, 0, -1), EINTR);
        break;
    case 3:
        CHECK_FAILS(select(0, NULL, NULL, NULL, NULL), EINTR);
        break;
    case 4:
        CHECK_FAILS(ppoll(NULL, 0, &hour, &other), EINTR);
        break;
    case 5:
        CHECK_FAILS(pselect(0, NULL, NULL, NULL, &hour, &other), EINTR);
        break;
    case 6:
        CHECK_FAILS(sem_wait(&semaphore), EINTR);
        break;
    case 7:
        CHECK_FAILS(sem_timedwait(&semaphore, &end), EINTR);
        break;
    default:
        CHECK_FAILS(sigsuspend(&other), EINTR);
    }
    CHECK(handled && handled_by == pthread_self());
    mask(SIG_BLOCK, SIGUSR1);
    has_waited = true;
    return NULL;
}

static void handlers_end_waits(void)
{
    for (long kind = 0; kind < KINDS_OF_WAIT; kind++) {
        catch_signal(SIGUSR1, 0);
        has_waited = false;
        pthread_t thread = start(wait_once, (void *)kind);

        /* One that comes before the wait has begun does not end it. */
        AWAIT(has_waited || pthread_kill(thread, SIGUSR1));
        join(thread);
        CHECK(last_signal.si_code == SI_TKILL && last_signal.si_pid == getpid());
    }
}

static void *take_semaphore(void *unused)
{
    announce();
    CHECK(sem_wait(&semaphore) == 0);
    return unused;
}

static void some_signals_leave_a_wait_going(void)
{
    catch_signal(SIGUSR1, SA_RESTART);
    CHECK(signal(SIGUSR2, SIG_IGN) != SIG_ERR);
    pthread_t thread = start(take_semaphore, NULL);

    CHECK(pthread_kill(thread, SIGUSR2) == 0 && pthread_kill(thread, SIGCHLD) == 0);
    CHECK(pthread_kill(thread, SIGUSR1) == 0);
    AWAIT(handled);
    CHECK(sem_post(&semaphore) == 0);
    join(thread);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static void *await_condition(void *unused)
{
    CHECK(pthread_mutex_lock(&mutex) == 0);
    announce();
    while (!handled)
        CHECK(pthread_cond_wait(&changed, &mutex) == 0);
    CHECK(pthread_mutex_unlock(&mutex) == 0);
    return unused;
}

static void handler_runs_during_a_condition_wait(void)
{
    catch_signal(SIGUSR1, 0);
    pthread_t thread = start(await_condition, NULL);

    CHECK(pthread_kill(thread, SIGUSR1) == 0);
    AWAIT(handled);
    /* The handler may have run between the thread's look and its wait. */
    CHECK(pthread_mutex_lock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0);
    CHECK(pthread_cond_signal(&changed) == 0);
    join(thread);
}

static atomic_int locks_passed;
static pthread_spinlock_t spin_lock;
static pthread_rwlock_t shared_lock = PTHREAD_RWLOCK_INITIALIZER;

static void *pass_each_lock(void *unused)
{
    announce();
    CHECK(pthread_mutex_lock(&mutex) == 0 && handled == 2 && pthread_mutex_unlock(&mutex) == 0);
    locks_passed++;
    CHECK(pthread_spin_lock(&spin_lock) == 0 && handled == 4 && !pthread_spin_unlock(&spin_lock));
    locks_passed++;
    CHECK(pthread_rwlock_rdlock(&shared_lock) == 0 && handled == 6);
    CHECK(pthread_rwlock_unlock(&shared_lock) == 0);
    return unused;
}

/* Once to the thread and once to the component, where only that thread takes it. */
static void signal_twice(pthread_t thread)
{
    int before = handled;

    CHECK(pthread_kill(thread, SIGUSR1) == 0);
    AWAIT(handled == before + 1);
    CHECK(kill(0, SIGUSR1) == 0);
    AWAIT(handled == before + 2);
}

static void handlers_run_during_waits_for_locks(void)
{
    catch_signal(SIGUSR1, 0);
    locks_passed = 0;
    CHECK(pthread_spin_init(&spin_lock, 0) == 0 && pthread_spin_lock(&spin_lock) == 0);
    CHECK(pthread_mutex_lock(&mutex) == 0 && pthread_rwlock_wrlock(&shared_lock) == 0);
    pthread_t thread = start(pass_each_lock, NULL);

    mask(SIG_BLOCK, SIGUSR1);
    signal_twice(thread);
    CHECK(pthread_mutex_unlock(&mutex) == 0);
    AWAIT(locks_passed == 1);
    signal_twice(thread);
    CHECK(pthread_spin_unlock(&spin_lock) == 0);
    AWAIT(locks_passed == 2);
    signal_twice(thread);
    CHECK(pthread_rwlock_unlock(&shared_lock) == 0);
    join(thread);
    mask(SIG_UNBLOCK, SIGUSR1);
}

static void *unblock_and_pause(void *unused)
{
    sigset_t other = only(SIGUSR2);

    announce();
    CHECK_FAILS(sigsuspend(&other), EINTR);
    return unused;
}

static void kill_finds_the_thread_that_does_not_block(void)
{
    catch_signal(SIGUSR1, 0);
    mask(SIG_BLOCK, SIGUSR1);
    pthread_t blocking = start(take_semaphore, NULL), open = start(unblock_and_pause, NULL);

    CHECK(kill(getpid(), SIGUSR1) == 0);
    join(open);
    CHECK(handled == 1 && handled_by == open && last_signal.si_code == SI_USER);

    /* Now all block it, so it waits. */
    CHECK(killpg(getpgrp(), SIGUSR1) == 0 && sem_post(&semaphore) == 0);
    join(blocking);
    CHECK(handled == 1);
    mask(SIG_UNBLOCK, SIGUSR1);
    CHECK(handled == 2 && handled_by == pthread_self());
}

static void *expect_nothing_pending(void *unused)
{
    sigset_t pending;
    stack_t stack;

    CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
    announce();
    return unused;
}

static char other_stack[SIGSTKSZ];

static void expect_other_stack(int number)
{
    stack_t stack;

    CHECK((char *)&stack > other_stack && (char *)&stack < other_stack + SIGSTKSZ);
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_ONSTACK);
    handled = number;
}

static void *leave_state_behind(void *unused)
{
    struct sigaction action = {.sa_handler = expect_other_stack, .sa_flags = SA_ONSTACK};

    CHECK(sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = SIGSTKSZ}, NULL) == 0);
    CHECK(sigaction(SIGUSR2, &action, NULL) == 0 && raise(SIGUSR2) == 0 && handled == SIGUSR2);
    CHECK(raise(SIGRTMIN) == 0);
    announce();
    return unused;
}

static void signals_and_stacks_end_with_their_thread(void)
{
    mask(SIG_BLOCK, SIGRTMIN);
    join(start(leave_state_behind, NULL));
    join(start(expect_nothing_pending, NULL));
    mask(SIG_UNBLOCK, SIGRTMIN);
}

static void *answer(void *asker)
{
    sigset_t none;

    sigemptyset(&none);
    announce();
    for (int round = 0; round < ROUNDS; round++) {
        CHECK_FAILS(sigsuspend(&none), EINTR);
        CHECK(handled == round + 1 && pthread_kill(asker, SIGUSR2) == 0);
    }
    return NULL;
}

static void no_signal_is_lost_in_a_race(void)
{
    sigset_t reply = only(SIGUSR2);

    catch_signal(SIGUSR1, 0);
    mask(SIG_BLOCK, SIGUSR1);
    mask(SIG_BLOCK, SIGUSR2);
    pthread_t thread = start(answer, pthread_self());

    for (int round = 0; round < ROUNDS; round++) {
        CHECK((round % 2 ? kill(0, SIGUSR1) : pthread_kill(thread, SIGUSR1)) == 0);
        CHECK(sigwaitinfo(&reply, NULL) == SIGUSR2);
    }
    join(thread);
    mask(SIG_UNBLOCK, SIGUSR1);
    mask(SIG_UNBLOCK, SIGUSR2);
}

void run_thread_checks(void)
{
    CHECK(sem_init(&semaphore, 0, 0) == 0);
    RUN(handlers_end_waits);
    RUN(some_signals_leave_a_wait_going);
    RUN(handler_runs_during_a_condition_wait);
    RUN(handlers_run_during_waits_for_locks);
    RUN(kill_finds_the_thread_that_does_not_block);
    RUN(signals_and_stacks_end_with_their_thread);
    RUN(no_signal_is_lost_in_a_race);
}
