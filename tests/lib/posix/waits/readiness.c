/* poll, select, epoll and timers, where they have to wait. */
#define _GNU_SOURCE
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "tests.h"

enum {
    MILLISECOND = 1000000,
    ROUNDS = 200,
    WORKERS = 4
};

static int64_t now(void)
{
    struct timespec time;

    CHECK(clock_gettime(CLOCK_MONOTONIC, &time) == 0);
    return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static void watch(int set, int operation, int descriptor, uint32_t events)
{
    CHECK(epoll_ctl(set, operation, descriptor,
                    &(struct epoll_event){events, {.fd = descriptor}}) == 0);
}

static void timeouts_never_end_early(void)
{
    int ends[2], set = epoll_create1(0);
    int64_t before = now();
    fd_set readable;
    char byte;

    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    FD_ZERO(&readable);
    FD_SET(ends[0], &readable);
    CHECK(select(ends[0] + 1, &readable, NULL, NULL, &(struct timeval){0, 5000}) == 0);
    CHECK(!FD_ISSET(ends[0], &readable));
    CHECK(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 5) == 0);
    CHECK(epoll_wait(set, &(struct epoll_event){0}, 1, 5) == 0);
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 20000},
                     sizeof(struct timeval)) == 0);
    CHECK_FAILS(read(ends[0], &byte, 1), EAGAIN);
    CHECK(now() - before >= 25L * MILLISECOND); /* Linux counts the last in ticks */
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0 && close(set) == 0);
}

static void a_timer_wakes_every_sort_of_wait(void)
{
    int timer = timerfd_create(CLOCK_MONOTONIC, 0), inner = epoll_create1(0);
    int outer = epoll_create1(0);
    struct itimerspec setting = {{0, 2L * MILLISECOND}, {0, 2L * MILLISECOND}};
    int64_t before = now();
    uint64_t count, total = 0;
    struct epoll_event event;

    watch(inner, EPOLL_CTL_ADD, timer, EPOLLIN | EPOLLET);
    watch(outer, EPOLL_CTL_ADD, inner, EPOLLIN);
    CHECK(timerfd_settime(timer, 0, &setting, NULL) == 0);
    for (int i = 0; i < 9; i++, total += count) {
        if (i % 3 == 1)
            CHECK(poll(&(struct pollfd){timer, POLLIN, 0}, 1, -1) == 1);
        if (i % 3 == 2)
            CHECK(epoll_wait(outer, &event, 1, -1) == 1 && epoll_wait(inner, &event, 1, 0) == 1);
        CHECK(read(timer, &count, sizeof count) == sizeof count && count >= 1);
    }
    CHECK(now() - before >= (int64_t)total * 2 * MILLISECOND);
    CHECK(close(timer) == 0 && close(inner) == 0 && close(outer) == 0);
}

static void a_timer_set_in_the_past_counts_what_it_missed(void)
{
    int timer = timerfd_create(CLOCK_REALTIME, 0);
    struct itimerspec setting = {{1000, 0}, {time(NULL) - 2500, 0}};
    uint64_t count;

    CHECK(timerfd_settime(timer, TFD_TIMER_ABSTIME, &setting, NULL) == 0);
    CHECK(read(timer, &count, sizeof count) == sizeof count && count == 3);
    CHECK(timerfd_gettime(timer, &setting) == 0 && setting.it_value.tv_sec / 100 == 4);
    CHECK(close(timer) == 0);
}

static int answers;

/* It never reads the counter, so only a new edge can wake it. */
static void *answer_edges(void *set)
{
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(epoll_wait((int)(intptr_t)set, &(struct epoll_event){0}, 1, -1) == 1);
        CHECK(eventfd_write(answers, 1) == 0);
    }
    return NULL;
}

static void every_write_is_an_edge_for_one_thread(void)
{
    int set = epoll_create1(0), counter = eventfd(0, 0);
    pthread_t workers[WORKERS];
    eventfd_t value;

    answers = eventfd(0, 0);
    watch(set, EPOLL_CTL_ADD, counter, EPOLLIN | EPOLLET);
    for (int i = 0; i < WORKERS; i++)
        workers[i] = start(answer_edges, set);
    for (int i = 0; i < WORKERS * ROUNDS; i++)
        CHECK(eventfd_write(counter, 1) == 0 && eventfd_read(answers, &value) == 0 && value == 1);
    for (int i = 0; i < WORKERS; i++)
        join(workers[i]);
    CHECK(close(set) == 0 && close(counter) == 0 && close(answers) == 0);
}

static void *await_one(void *set)
{
    struct epoll_event event;

    CHECK(epoll_wait((int)(intptr_t)set, &event, 1, -1) == 1);
    return (void *)(intptr_t)event.data.fd;
}

static void a_level_reaches_all_who_wait(void)
{
    int set = epoll_create1(0), counter = eventfd(1, 0);
    pthread_t workers[WORKERS];

    for (int i = 0; i < WORKERS; i++)
        workers[i] = start(await_one, set);
    sched_yield();
    watch(set, EPOLL_CTL_ADD, counter, EPOLLIN);
    for (int i = 0; i < WORKERS; i++)
        CHECK(join(workers[i]) == counter);
    CHECK(close(set) == 0 && close(counter) == 0);
}

void test_readiness(void)
{
    RUN(timeouts_never_end_early);
    RUN(a_timer_wakes_every_sort_of_wait);
    RUN(a_timer_set_in_the_past_counts_what_it_missed);
    RUN(every_write_is_an_edge_for_one_thread);
    RUN(a_level_reaches_all_who_wait);
}
