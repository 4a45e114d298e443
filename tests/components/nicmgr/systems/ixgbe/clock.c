/* Simulated time, in which the test's thread and the driver's take turns as their sleeps end. */
#include <assert.h>
#include <janus.h>
#include <pthread.h>
#include <unistd.h>

#include "mock.h"

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

int threads_started;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_changed = PTHREAD_COND_INITIALIZER;
static uint64_t now;
static uint64_t wakes_at[2] = {0, JANUS_FOREVER};
static int running;
static void *(*drivers_routine)(void *);

static void await_turn(int thread)
{
    pthread_mutex_lock(&mutex);
    while (running != thread)
        pthread_cond_wait(&has_changed, &mutex);
    pthread_mutex_unlock(&mutex);
}

static void give_way_until(uint64_t time)
{
    pthread_mutex_lock(&mutex);
    wakes_at[running] = time;
    running = wakes_at[1] < wakes_at[0];
    if (now < wakes_at[running])
        now = wakes_at[running];
    mock_act(now);
    pthread_cond_broadcast(&has_changed);
    pthread_mutex_unlock(&mutex);
}

void sleep_until(uint64_t time)
{
    int thread = running;

    give_way_until(time);
    await_turn(thread);
}

uint64_t janus_now(void)
{
    mock_act(now += 500);
    return now;
}

int usleep(useconds_t useconds)
{
    sleep_until(now + useconds * 1000ULL);
    return 0;
}

static void *run_drivers_thread(void *argument)
{
    await_turn(1);
    drivers_routine(argument);
    give_way_until(JANUS_FOREVER);
    return NULL;
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    assert(wakes_at[1] == JANUS_FOREVER);
    threads_started++;
    wakes_at[1] = now;
    drivers_routine = run;
    return __real_pthread_create(thread, attributes, run_drivers_thread, argument);
}
