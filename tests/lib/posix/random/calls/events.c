/* Pipes, eventfd and timerfd. A timer is either over already or not due for an hour. */
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <time.h>

#include "steps.h"

enum {
    HOUR = 3600,
};

static void make_pipe(void)
{
    int ends[2] = {0};
    long flags = RARELY(O_APPEND, MAYBE(2, O_NONBLOCK) | MAYBE(2, O_CLOEXEC));

    if ((flags ? CALL(pipe2, RARELY(NULL, ends), flags) : CALL(pipe, ends)) != 0)
        return;
    adopt(ends[0], PIPES);
    adopt(ends[1], PIPES);
}

static void resize_pipe(void)
{
    CALL(fcntl, some(PIPES), F_SETPIPE_SZ, PICK(0, 1, PAGE, PAGE + 1, 3 * PAGE, 1 << 17, 1L << 30));
}

static void make_counter(void)
{
    long flags =
        RARELY(2, MAYBE(2, EFD_SEMAPHORE) | MAYBE(2, EFD_NONBLOCK) | MAYBE(2, EFD_CLOEXEC));

    adopt(flags ? CALL(eventfd2, below(3), flags) : CALL(eventfd, PICK(0, -1)), COUNTERS);
}

static void make_timer(void)
{
    long clock =
        RARELY(CLOCK_THREAD_CPUTIME_ID, PICK(CLOCK_MONOTONIC, CLOCK_REALTIME, CLOCK_BOOTTIME));

    adopt(CALL(timerfd_create, clock, RARELY(1, PICK(0, TFD_NONBLOCK, TFD_CLOEXEC))), TIMERS);
}

void make_event_source(void)
{
    if (one_in(3))
        (one_in(2) ? make_counter : make_timer)();
    else
        make_pipe();
}

static void note_setting(const struct itimerspec *setting)
{
    note("is set", setting->it_value.tv_sec > 0);
    note_bytes("interval", &setting->it_interval, sizeof setting->it_interval);
}

static void set_timer(void)
{
    int timer = some(TIMERS);
    bool is_over = one_in(2);
    struct itimerspec old,
        setting = {
            .it_value = {is_over ? 0 : PICK(0, HOUR), RARELY(1000000000, is_over)},
            .it_interval = {is_over ? 0 : RARELY(-1, PICK(0, HOUR)), 0},
        };
    long flags = RARELY(4, is_over ? TFD_TIMER_ABSTIME : 0);

    if (CALL(timerfd_settime, timer, flags, RARELY(NULL, &setting), &old) != 0)
        return;
    note_setting(&old);
    /* Linux needs an interrupt even for a time that is past. */
    if (is_over)
        CALL(poll, (&(struct pollfd){timer, POLLIN, 0}), 1, -1);
}

static void read_timer(void)
{
    struct itimerspec setting = {0};

    if (CALL(timerfd_gettime, some(TIMERS), RARELY(NULL, &setting)) == 0)
        note_setting(&setting);
}

const struct action event_steps[] = {
    {make_pipe, 6},
    {resize_pipe, 2},
    {make_counter, 3},
    {make_timer, 2},
    {set_timer, 4},
    {read_timer, 1},
    {0},
};
