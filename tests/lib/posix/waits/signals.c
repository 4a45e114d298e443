/* Waits that signals and cancellation end. */
#define _GNU_SOURCE
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "tests.h"

static int ends[2];
static atomic_int handled;

static void count(int number)
{
    (void)number;
    handled++;
}

static void write_on_the_third(int number)
{
    (void)number;
    if (++handled == 3)
        CHECK(write(ends[1], "x", 1) == 1);
}

static void handle(int number, void (*handler)(int), int flags)
{
    handled = 0;
    CHECK(sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL) ==
          0);
}

static void tick_every(long microseconds)
{
    struct itimerval setting = {{0, microseconds}, {0, microseconds}};

    CHECK(setitimer(ITIMER_REAL, &setting, NULL) == 0);
}

static void a_read_goes_on_only_with_sa_restart(void)
{
    char byte;

    handle(SIGALRM, write_on_the_third, SA_RESTART);
    tick_every(5000);
    CHECK(read(ends[0], &byte, 1) == 1 && handled >= 3);
    handle(SIGALRM, count, 0);
    CHECK_FAILS(read(ends[0], &byte, 1), EINTR);
    tick_every(0);
}

static void waits_for_readiness_or_with_timeouts_never_go_on(void)
{
    int set = epoll_create1(0);
    char byte;

    handle(SIGALRM, count, SA_RESTART);
    tick_every(5000);
    CHECK_FAILS(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1), EINTR);
    CHECK_FAILS(select(0, NULL, NULL, NULL, NULL), EINTR);
    CHECK_FAILS(epoll_wait(set, &(struct epoll_event){0}, 1, -1), EINTR);
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){1000, 0},
                     sizeof(struct timeval)) == 0);
    CHECK_FAILS(read(ends[0], &byte, 1), EINTR);
    tick_every(0);
    CHECK(close(set) == 0);
}

static void a_wait_can_have_a_mask_of_its_own(void)
{
    int set = epoll_create1(0);
    sigset_t blocked, none, after;

    CHECK(sigemptyset(&none) == 0 && sigemptyset(&blocked) == 0 &&
          sigaddset(&blocked, SIGUSR1) == 0);
    CHECK(sigprocmask(SIG_BLOCK, &blocked, NULL) == 0);
    handle(SIGUSR1, count, SA_RESTART);
    CHECK(raise(SIGUSR1) == 0);
    CHECK_FAILS(ppoll(&(struct pollfd){ends[0], POLLIN, 0}, 1, NULL, &none), EINTR);
    CHECK(raise(SIGUSR1) == 0 && handled == 1);
    CHECK_FAILS(pselect(0, NULL, NULL, NULL, &(struct timespec){0}, &none), EINTR);
    CHECK(raise(SIGUSR1) == 0 && handled == 2);
    CHECK_FAILS(epoll_pwait(set, &(struct epoll_event){0}, 1, -1, &none), EINTR);
    CHECK(handled == 3 && sigprocmask(SIG_SETMASK, &none, &after) == 0);
    CHECK(sigismember(&after, SIGUSR1) && close(set) == 0);
}

static void *read_for_ever(void *unused)
{
    char byte;

    (void)unused;
    return (void *)read(ends[0], &byte, 1);
}

static void a_cancelled_reader_takes_nothing(void)
{
    pthread_t reader = start(read_for_ever, 0);
    char byte;

    sched_yield();
    CHECK(pthread_cancel(reader) == 0 && join(reader) == (intptr_t)PTHREAD_CANCELED);
    CHECK(write(ends[1], "x", 1) == 1 && read(ends[0], &byte, 1) == 1);
}

static void writing_to_nobody_raises_sigpipe(void)
{
    handle(SIGPIPE, count, 0);
    CHECK(close(ends[0]) == 0);
    CHECK_FAILS(send(ends[1], "x", 1, MSG_NOSIGNAL), EPIPE);
    CHECK(handled == 0);
    CHECK_FAILS(write(ends[1], "x", 1), EPIPE);
    CHECK(handled == 1 && close(ends[1]) == 0 && pipe(ends) == 0 && close(ends[0]) == 0);
    CHECK_FAILS(write(ends[1], "x", 1), EPIPE);
    CHECK(handled == 2 && close(ends[1]) == 0);
}

static void make_a_pipe(int number)
{
    int pair[2];

    (void)number;
    CHECK(pipe(pair) == 0 && write(pair[1], "x", 1) == 1);
    CHECK(close(pair[0]) == 0 && close(pair[1]) == 0);
    handled++;
}

static void a_handler_may_open_what_it_likes_during_malloc(void)
{
    void *blocks[64] = {0};

    handle(SIGALRM, make_a_pipe, 0);
    tick_every(2000);
    for (size_t i = 0; handled < 100; i++) {
        free(blocks[i % 64]);
        CHECK(blocks[i % 64] = malloc(4000 + i % 200));
    }
    tick_every(0);
    for (size_t i = 0; i < 64; i++)
        free(blocks[i]);
}

void test_signals(void)
{
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    RUN(a_read_goes_on_only_with_sa_restart);
    RUN(waits_for_readiness_or_with_timeouts_never_go_on);
    RUN(a_wait_can_have_a_mask_of_its_own);
    RUN(a_cancelled_reader_takes_nothing);
    RUN(writing_to_nobody_raises_sigpipe);
    RUN(a_handler_may_open_what_it_likes_during_malloc);
}
