/* The life of pthreads. The spec's pool and thread limit are too small to hide a leak. */
#include <janus.h>
#include <limits.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <threads.h>
#include <unistd.h>

#include "crowd.h"

static _Thread_local volatile int with_value = 41;
static _Thread_local volatile char zeros[3000];
static _Thread_local _Alignas(128) volatile char aligned = 'a';
static sem_t signalled;

static void *use_locals(void *unused)
{
    int mine = (int)janus_thread() + 100;
    volatile uintptr_t address = (uintptr_t)&aligned;

    CHECK(with_value == 41 && zeros[0] == 0 && zeros[2999] == 0 && aligned == 'a');
    CHECK(address % 128 == 0);
    with_value = errno = mine;
    zeros[0] = zeros[2999] = aligned = 1;
    sched_yield();
    CHECK(with_value == mine && errno == mine);
    return unused;
}

/* The second crowd runs on the workers and the stacks of the first. */
static void thread_locals(void)
{
    use_locals(NULL);
    run_crowd(use_locals, NULL);
    run_crowd(use_locals, NULL);
}

static void *exit_with(void *value)
{
    pthread_exit(value);
}

static void *where_am_i(void *place)
{
    *(uintptr_t *)place = (uintptr_t)__builtin_frame_address(0) ^ janus_thread();
    return place;
}

static void create_and_join(void)
{
    uintptr_t first, place;

    CHECK(finish(start(exit_with, &first)) == &first);
    finish(start(where_am_i, &first));
    for (int round = 0; round < 10000; round++)
        CHECK(finish(start(where_am_i, &place)) == &place && place == first);
}

static void *post(void *unused)
{
    CHECK(sem_post(&signalled) == 0);
    return unused;
}

static void detached_threads(void)
{
    pthread_attr_t detached;

    pthread_attr_init(&detached);
    pthread_attr_setdetachstate(&detached, PTHREAD_CREATE_DETACHED);
    for (int round = 0; round < 300; round++) {
        pthread_t thread;

        CHECK(pthread_create(&thread, round % 2 ? &detached : NULL, post, NULL) == 0);
        CHECK(round % 2 || pthread_detach(thread) == 0);
        CHECK(sem_wait(&signalled) == 0);
        sched_yield();
    }
}

static void own_stack(void)
{
    static char stack[64 << 10];
    pthread_attr_t attributes;
    pthread_t thread;
    uintptr_t place;

    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstack(&attributes, stack, sizeof(stack)) == 0);
    CHECK(pthread_create(&thread, &attributes, where_am_i, &place) == 0);
    finish(thread);
    CHECK(place - (uintptr_t)stack < sizeof(stack));
}

static pthread_key_t key;
static atomic_int destroyed;

static void destroy(void *value)
{
    destroyed += value == &key;
}

static void *use_key(void *unused)
{
    CHECK(pthread_getspecific(key) == NULL && pthread_setspecific(key, &key) == 0);
    return unused;
}

static void key_destructors(void)
{
    CHECK(pthread_key_create(&key, destroy) == 0 && pthread_setspecific(key, &destroyed) == 0);
    run_crowd(use_key, NULL);
    CHECK(destroyed == CROWD && pthread_getspecific(key) == &destroyed);
}

static void post_on_cleanup(void *unused)
{
    post(unused);
}

static void *wait_for_ever(void *semaphore)
{
    pthread_cleanup_push(post_on_cleanup, NULL);
    post(NULL);
    if (semaphore)
        sem_wait(semaphore);
    else
        sleep(UINT_MAX);
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancellation(void)
{
    sem_t never;

    sem_init(&never, 0, 0);
    for (int round = 0; round < 2; round++) {
        pthread_t thread = start(wait_for_ever, round ? &never : NULL);

        CHECK(sem_wait(&signalled) == 0 && sched_yield() == 0);
        CHECK(pthread_cancel(thread) == 0 && finish(thread) == PTHREAD_CANCELED);
        CHECK(sem_trywait(&signalled) == 0);
    }
}

static int return_nine(void *unused)
{
    (void)unused;
    return 9;
}

static void c11_threads(void)
{
    thrd_t thread;
    int result;

    CHECK(thrd_create(&thread, return_nine, NULL) == thrd_success);
    CHECK(thrd_join(thread, &result) == thrd_success && result == 9);
}

static void *wait_for_signal(void *unused)
{
    CHECK(sem_wait(&signalled) == 0);
    return unused;
}

static int most_threads(void)
{
    pthread_t threads[64];
    int count = 0, error = 0;

    while (count < 64 && !(error = pthread_create(&threads[count], NULL, wait_for_signal, NULL)))
        count++;
    CHECK(error == EAGAIN);
    for (int i = 0; i < count; i++)
        post(NULL);
    for (int i = 0; i < count; i++)
        finish(threads[i]);
    return count;
}

static void thread_limit(void)
{
    int most = most_threads();

    CHECK(most_threads() == most);
    printf("at most %d more threads\n", most);
}

int main(void)
{
    sem_init(&signalled, 0, 0);
    RUN(thread_locals);
    RUN(create_and_join);
    RUN(thread_limit);
    RUN(detached_threads);
    RUN(own_stack);
    RUN(key_destructors);
    RUN(cancellation);
    RUN(c11_threads);
    run_lock_checks();
    run_wait_checks();
    return 0;
}
