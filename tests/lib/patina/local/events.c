#include "suites.h"

enum {
    MOST_SOURCES = 128,
};

static patina_handle event, semaphore, timer, channel;

static void *await_event(void *unused)
{
    (void)unused;
    return (void *)patina_event_wait(event, FOREVER);
}

static void membership(void)
{
    CHECK_TIMES_OUT(patina_event_wait(event, end));
    CHECK(patina_event_remove(event, timer) == -ENOENT);
    CHECK(patina_event_add(event, timer) == 0);
    CHECK(patina_event_add(event, timer) == -EEXIST);
    must(patina_timer_set(timer, 0, 0));
    CHECK(patina_event_wait(event, NO_WAIT) == timer && patina_event_remove(event, timer) == 0);
    CHECK(patina_event_wait(event, NO_WAIT) == -ETIMEDOUT);

    pthread_t waiter = start_at(HIGH, await_event, 0);
    must(patina_event_add(event, timer));
    CHECK(result_of(waiter) == timer && patina_timer_wait(timer, NO_WAIT) == 1);
    CHECK(patina_event_add(event, semaphore) == 0 && patina_event_add(event, channel) == 0);
}

static void each_kind_of_source_fires(void)
{
    pthread_t waiter = start_at(HIGH, await_event, 0);

    must(patina_semaphore_give(semaphore));
    CHECK(result_of(waiter) == semaphore && patina_semaphore_take(semaphore, NO_WAIT) == 0);
    waiter = start_at(HIGH, await_event, 0);
    must(send_number(channel, 7, NO_WAIT));
    CHECK(result_of(waiter) == channel && receive_number(channel, NO_WAIT) == 7);
    waiter = start_at(HIGH, await_event, 0);
    uint64_t first = in(MS);
    must(patina_timer_set(timer, first, 0));
    CHECK(result_of(waiter) == timer && janus_now() >= first);
    CHECK(patina_timer_wait(timer, NO_WAIT) == 1);
    CHECK_TIMES_OUT(patina_event_wait(event, end));
}

static void *take(void *unused)
{
    (void)unused;
    return (void *)patina_semaphore_take(semaphore, FOREVER);
}

static void an_event_swallows_no_wake(void)
{
    pthread_t taker = start_at(HIGH, take, 0), watcher = start_at(HIGH + 1, await_event, 0);

    must(patina_semaphore_give(semaphore));
    CHECK(result_of(watcher) == semaphore && result_of(taker) == 0);
}

static void many_sources_take_turns(void)
{
    patina_handle sources[MOST_SOURCES];

    CHECK(patina_close(event) == 0);
    event = must(patina_event_create());
    for (int i = 0; i < MOST_SOURCES; i++) {
        sources[i] = must(patina_semaphore_create(0, 1));
        must(patina_event_add(event, sources[i]));
    }
    CHECK(patina_event_add(event, timer) == -ENOSPC);
    pthread_t waiter = start_at(HIGH, await_event, 0);
    for (int i = MOST_SOURCES - 1; i >= 0; i--)
        must(patina_semaphore_give(sources[i]));
    CHECK(result_of(waiter) == sources[MOST_SOURCES - 1]);
    for (int i = 0; i < 2 * MOST_SOURCES; i++)
        CHECK(patina_event_wait(event, NO_WAIT) == sources[i % MOST_SOURCES]);
    for (int i = 0; i < MOST_SOURCES; i++)
        must(patina_close(sources[i]));
}

static void closed_sources_leave(void)
{
    CHECK(patina_event_wait(event, NO_WAIT) == -ETIMEDOUT);
    CHECK(patina_event_add(event, timer) == 0 && patina_event_add(event, semaphore) == 0);
    pthread_t waiter = start_at(HIGH, await_event, 0);

    CHECK(patina_close(timer) == 0 && patina_semaphore_give(semaphore) == 0);
    CHECK(result_of(waiter) == semaphore);
}

void run_event_checks(void)
{
    event = must(patina_event_create());
    semaphore = must(patina_semaphore_create(0, 1));
    timer = must(patina_timer_create());
    channel = must(patina_channel_create(sizeof(long), 1));
    RUN(membership);
    RUN(each_kind_of_source_fires);
    RUN(an_event_swallows_no_wake);
    RUN(many_sources_take_turns);
    RUN(closed_sources_leave);
}
