/* Handles and limits. */
#include <limits.h>

#include "suites.h"

enum kind {
    MUTEX,
    SEMAPHORE,
    TIMER,
    CHANNEL,
    EVENT,
    NO_KIND,
};

static patina_handle create(enum kind kind)
{
    switch (kind) {
    case MUTEX:
        return patina_mutex_create();
    case SEMAPHORE:
        return patina_semaphore_create(0, 1);
    case TIMER:
        return patina_timer_create();
    case CHANNEL:
        return patina_channel_create(sizeof(long), 1);
    default:
        return patina_event_create();
    }
}

static void expect_only(enum kind kind, patina_handle handle)
{
    patina_handle event = must(create(EVENT)), timer = must(create(TIMER));

    CHECK(kind == MUTEX || patina_mutex_lock(handle, FOREVER) == -EBADF);
    CHECK(kind == MUTEX || patina_mutex_unlock(handle) == -EBADF);
    CHECK(kind == SEMAPHORE || patina_semaphore_take(handle, FOREVER) == -EBADF);
    CHECK(kind == SEMAPHORE || patina_semaphore_give(handle) == -EBADF);
    CHECK(kind == TIMER || patina_timer_set(handle, 0, 0) == -EBADF);
    CHECK(kind == TIMER || patina_timer_wait(handle, FOREVER) == -EBADF);
    CHECK(kind == CHANNEL || send_number(handle, 1, FOREVER) == -EBADF);
    CHECK(kind == CHANNEL || receive_number(handle, FOREVER) == -EBADF);
    CHECK(kind == EVENT || patina_event_add(handle, timer) == -EBADF);
    CHECK(kind == EVENT || patina_event_remove(handle, timer) == -EBADF);
    CHECK(kind == EVENT || patina_event_wait(handle, FOREVER) == -EBADF);
    long as_source = kind == SEMAPHORE || kind == TIMER || kind == CHANNEL ? 0 : -EBADF;
    CHECK(patina_event_add(event, handle) == as_source);
    CHECK(patina_event_remove(event, handle) == as_source);
    CHECK(patina_close(handle) == (kind == NO_KIND ? -EBADF : 0));
    CHECK(patina_close(event) == 0 && patina_close(timer) == 0);
}

static void handles_are_checked(void)
{
    const patina_handle nonsense[] = {0, 1, -1, -EMFILE, 1 << 10, LONG_MAX, LONG_MIN};

    for (size_t i = 0; i < sizeof(nonsense) / sizeof(*nonsense); i++)
        expect_only(NO_KIND, nonsense[i]);
    for (enum kind kind = 0; kind < NO_KIND; kind++) {
        patina_handle closed = must(create(kind));

        CHECK(patina_close(closed) == 0);
        patina_handle successor = must(create(kind));
        expect_only(NO_KIND, closed);
        expect_only(kind, successor);
    }
}

static void objects_run_out(void)
{
    static patina_handle handles[1024];

    for (int i = 0; i < 1024; i++)
        handles[i] = must(create(i % NO_KIND));
    for (enum kind kind = 0; kind < NO_KIND; kind++)
        CHECK(create(kind) == -EMFILE);
    for (int i = 0; i < 1024; i++)
        CHECK(patina_close(handles[i]) == 0);
    CHECK(patina_close(create(MUTEX)) == 0);
}

static void memory_runs_out(void)
{
    void **hoard = NULL;

    for (size_t size = 1 << 20; size >= 16; size /= 2) {
        for (void **more; (more = malloc(size)); hoard = more)
            *more = hoard;
    }
    /* More often than there are objects, so none may be lost. */
    for (int i = 0; i < 1100; i++)
        CHECK(patina_channel_create(1024, 64) == -ENOMEM && create(EVENT) == -ENOMEM);
    for (void **next; hoard; hoard = next) {
        next = *hoard;
        free(hoard);
    }
    for (int i = 0; i < 10; i++)
        CHECK(patina_close(patina_channel_create(1024, 1024)) == 0);
}

static patina_handle awaited;

static void *await(void *kind)
{
    switch ((long)kind) {
    case SEMAPHORE:
        return (void *)patina_semaphore_take(awaited, FOREVER);
    case TIMER:
        return (void *)patina_timer_wait(awaited, FOREVER);
    case CHANNEL:
        return (void *)receive_number(awaited, FOREVER);
    default:
        return (void *)patina_event_wait(awaited, FOREVER);
    }
}

static void closing_ends_every_wait(void)
{
    for (enum kind kind = SEMAPHORE; kind < NO_KIND; kind++) {
        awaited = must(create(kind));
        pthread_t high = start_at(HIGH, await, kind), low = start_at(LOW, await, kind);

        patina_sleep_until(in(MS));
        CHECK(patina_close(awaited) == 0);
        /* It has the same place, and is locked before the low thread looks again. */
        patina_handle successor = must(create(MUTEX));
        must(patina_mutex_lock(successor, FOREVER));
        CHECK(result_of(high) == -EBADF && result_of(low) == -EBADF);
        CHECK(patina_mutex_unlock(successor) == 0 && patina_close(successor) == 0);
    }
}

int main(void)
{
    run_at(MIDDLE);
    RUN(handles_are_checked);
    RUN(objects_run_out);
    RUN(closing_ends_every_wait);
    run_lock_checks();
    run_timer_checks();
    run_channel_checks();
    run_event_checks();
    RUN(memory_runs_out);
    return 0;
}
