/* Ends in the way that the param `ending` names, with some output still buffered. */
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

static void say_goodbye(void)
{
    printf("atexit ran, ");
}

__attribute__((destructor)) static void destructor(void)
{
    printf("destructor ran");
}

static void *outlive(void *main_thread)
{
    CHECK(pthread_join(main_thread, NULL) == 0);
    printf("outlived main, ");
    return NULL;
}

static void *exit_with_six(void *unused)
{
    (void)unused;
    exit(6);
}

/* Just past the default stack of 128 KiB, where a neighbour would be if there were no guard. */
static void *overflow(void *unused)
{
    volatile char frame[136 << 10];

    frame[0] = 1;
    printf("survived %d\n", frame[0]);
    return unused;
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void *spin(void *unused)
{
    for (;;)
        continue;
    return unused;
}

/* The thread that gets it makes no call. */
static void kill_a_spinner(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, spin, NULL) == 0 && usleep(1000) == 0);
    pthread_kill(thread, SIGHUP);
    pthread_join(thread, NULL);
}

static void run_threads(void *(*second)(void *))
{
    pthread_t threads[2];

    CHECK(pthread_create(&threads[0], NULL, do_nothing, NULL) == 0);
    CHECK(pthread_create(&threads[1], NULL, second, NULL) == 0);
    CHECK(pthread_join(threads[1], NULL) == 0 && pthread_join(threads[0], NULL) == 0);
}

static void misuse_a_block(bool frees_twice)
{
    char *volatile block = malloc(100);

    if (frees_twice)
        free(block);
    else
        *(volatile char *)&block[100] = 1;
    free(block); // NOLINT(clang-analyzer-unix.Malloc)
    puts("survived");
}

static int is(const char *name)
{
    const char *ending = getenv("ending");

    return ending && strcmp(ending, name) == 0;
}

int main(void)
{
    CHECK(atexit(say_goodbye) == 0);
    printf("buffered, ");
    if (is("abort"))
        abort();
    if (is("raise"))
        (void)raise(SIGTERM);
    if (is("real_time"))
        (void)raise(SIGRTMAX);
    if (is("alarm")) {
        ualarm(1000, 0);
        spin(NULL);
    }
    if (is("pthread_kill"))
        kill_a_spinner();
    assert(!is("assert"));
    if (is("thread_calls_exit"))
        run_threads(exit_with_six);
    if (is("overflow")) {
        run_threads(do_nothing); /* so that the overflow is on a reused stack */
        run_threads(overflow);
    }
    if (is("double_free") || is("past_the_block"))
        misuse_a_block(is("double_free"));
    if (is("pthread_exit")) {
        pthread_t thread;

        CHECK(pthread_create(&thread, NULL, outlive, pthread_self()) == 0);
        pthread_exit(NULL);
    }
    return 3;
}
