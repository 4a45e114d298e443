#include <semaphore.h>

#include "shared.h"

enum {
    KINDS_OF_POINT = 5,
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;
static atomic_int cleanups;

static void unlock(void *unused)
{
    cleanups += !unused && pthread_mutex_unlock(&mutex) == 0;
}

static void *wait_at_a_point(void *argument)
{
    long kind = (long)argument;
    sigset_t set = only(SIGUSR2);

    CHECK(pthread_mutex_lock(&mutex) == 0);
    pthread_cleanup_push(unlock, NULL);
    if (kind >= KINDS_OF_POINT)
        CHECK(pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL) == 0);
    announce();
    if (kind % KINDS_OF_POINT == 0)
        sleep(3600);
    else if (kind % KINDS_OF_POINT == 1)
        sem_wait(&semaphore);
    else if (kind % KINDS_OF_POINT == 2)
        sigsuspend(&set);
    else if (kind % KINDS_OF_POINT == 3)
        sigwaitinfo(&set, NULL);
    else
        pthread_cond_wait(&never, &mutex);
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancellation_ends_waits(void)
{
    for (long kind = 0; kind < 2L * KINDS_OF_POINT; kind++) {
        pthread_t thread = start(wait_at_a_point, (void *)kind);

        CHECK(pthread_cancel(thread) == 0);
        CHECK(join(thread) == PTHREAD_CANCELED && cleanups == kind + 1);
    }
}

static void *call_for_ever(void *unused)
{
    CHECK(pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL) == 0);
    announce();
    while (getppid() == 0)
        continue;
    return unused;
}

static void asynchronous_cancellation_needs_no_point(void)
{
    pthread_t thread = start(call_for_ever, NULL);

    CHECK(pthread_cancel(thread) == 0 && join(thread) == PTHREAD_CANCELED);
}

static void *pass_mutex(void *may_be_cancelled)
{
    if (may_be_cancelled)
        CHECK(pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL) == 0);
    announce();
    CHECK(pthread_mutex_lock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0);
    return NULL;
}

static void cancelled_waiter_leaves_the_mutex_to_the_next(void)
{
    CHECK(pthread_mutex_lock(&mutex) == 0);
    pthread_t first = start(pass_mutex, &mutex), second = start(pass_mutex, NULL);

    CHECK(pthread_cancel(first) == 0 && join(first) == PTHREAD_CANCELED);
    CHECK(pthread_mutex_unlock(&mutex) == 0 && join(second) == NULL);
}

static void *refuse_for_a_while(void *has_waited)
{
    CHECK(pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL) == 0);
    announce();
    CHECK(sem_wait(&semaphore) == 0 && usleep(1000) == 0);
    CHECK(pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL) == 0 && getppid() == 0);
    *(bool *)has_waited = true;
    pthread_testcancel();
    return NULL;
}

static void disabled_cancellation_disturbs_nothing(void)
{
    bool has_waited = false;
    pthread_t thread = start(refuse_for_a_while, &has_waited);

    CHECK(pthread_cancel(thread) == 0 && sem_post(&semaphore) == 0);
    CHECK(join(thread) == PTHREAD_CANCELED && has_waited);
}

void run_cancellation_checks(void)
{
    CHECK(sem_init(&semaphore, 0, 0) == 0);
    RUN(cancellation_ends_waits);
    RUN(asynchronous_cancellation_needs_no_point);
    RUN(cancelled_waiter_leaves_the_mutex_to_the_next);
    RUN(disabled_cancellation_disturbs_nothing);
}
