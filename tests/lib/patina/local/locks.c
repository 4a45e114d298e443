#include "suites.h"

static patina_handle lock;
static char order[8];

static void note(long letter)
{
    order[strlen(order)] = (char)letter;
}

static void *meddle(void *unused)
{
    CHECK(patina_mutex_unlock(lock) == -EPERM);
    CHECK(patina_mutex_lock(lock, NO_WAIT) == -ETIMEDOUT);
    CHECK_TIMES_OUT(patina_mutex_lock(lock, end));
    CHECK(patina_close(lock) == -EBUSY);
    return unused;
}

static void mutex_errors(void)
{
    lock = must(patina_mutex_create());
    CHECK(patina_mutex_unlock(lock) == -EPERM);
    CHECK(patina_mutex_lock(lock, NO_WAIT) == 0);
    CHECK(patina_mutex_lock(lock, FOREVER) == -EDEADLK);
    CHECK(patina_close(lock) == -EBUSY);
    finish(start_at(HIGH, meddle, 0));
    CHECK(patina_mutex_unlock(lock) == 0);
    CHECK(patina_mutex_unlock(lock) == -EPERM);
    CHECK(patina_close(lock) == 0);
}

static void *lock_and_note(void *letter)
{
    must(patina_mutex_lock(lock, FOREVER));
    note((long)letter);
    return (void *)must(patina_mutex_unlock(lock));
}

static void mutex_goes_to_the_most_urgent(void)
{
    const int priorities[] = {12, 14, 11, 13};
    pthread_t threads[4];

    lock = must(patina_mutex_create());
    must(patina_mutex_lock(lock, FOREVER));
    for (int i = 0; i < 4; i++) {
        threads[i] = start_at(priorities[i], lock_and_note, 'a' + i);
        patina_sleep_until(in(MS));
    }
    must(patina_mutex_unlock(lock));
    for (int i = 0; i < 4; i++)
        finish(threads[i]);
    CHECK(strcmp(order, "bdac") == 0 && patina_close(lock) == 0);
}

static void semaphores_count(void)
{
    CHECK(patina_semaphore_create(0, 0) == -EINVAL && patina_semaphore_create(3, 2) == -EINVAL);
    lock = must(patina_semaphore_create(2, 3));
    CHECK(patina_semaphore_give(lock) == 0);
    CHECK(patina_semaphore_give(lock) == -EOVERFLOW);
    for (int i = 0; i < 3; i++)
        CHECK(patina_semaphore_take(lock, NO_WAIT) == 0);
    CHECK(patina_semaphore_take(lock, NO_WAIT) == -ETIMEDOUT);
    CHECK_TIMES_OUT(patina_semaphore_take(lock, end));
    CHECK(patina_close(lock) == 0);
}

static void *take_and_note(void *letter)
{
    must(patina_semaphore_take(lock, FOREVER));
    note((long)letter);
    return NULL;
}

static void semaphore_goes_to_the_most_urgent(void)
{
    const int priorities[] = {32, 34, 32, 31, 33};
    pthread_t threads[5];

    memset(order, 0, sizeof(order));
    lock = must(patina_semaphore_create(0, 5));
    for (int i = 0; i < 5; i++)
        threads[i] = start_at(priorities[i], take_and_note, 'a' + i);
    CHECK(pthread_setschedprio(threads[3], 35) == 0);
    for (size_t i = 0; i < 5; i++)
        CHECK(strlen(order) == i && patina_semaphore_give(lock) == 0);
    for (int i = 0; i < 5; i++)
        finish(threads[i]);
    CHECK(strcmp(order, "dbeac") == 0 && patina_close(lock) == 0);
}

static void gives_in_a_row_wake_as_many(void)
{
    memset(order, 0, sizeof(order));
    lock = must(patina_semaphore_create(0, 2));
    pthread_t first = start_at(LOW, take_and_note, 'a'), second = start_at(LOW, take_and_note, 'b');

    patina_sleep_until(in(MS));
    /* A running thread takes a count from under a woken one, which must wait again. */
    CHECK(patina_semaphore_give(lock) == 0 && patina_semaphore_take(lock, NO_WAIT) == 0);
    patina_sleep_until(in(MS));
    CHECK(order[0] == 0 && patina_semaphore_give(lock) == 0 && patina_semaphore_give(lock) == 0);
    finish(first);
    finish(second);
    CHECK(patina_semaphore_take(lock, NO_WAIT) == -ETIMEDOUT && patina_close(lock) == 0);
}

void run_lock_checks(void)
{
    RUN(mutex_errors);
    RUN(mutex_goes_to_the_most_urgent);
    RUN(semaphores_count);
    RUN(semaphore_goes_to_the_most_urgent);
    RUN(gives_in_a_row_wake_as_many);
}
