/* Destroys clients whose supervisor cannot run, and counts the early notices that it gets. */
#include <interfaces/control.h>
#include <interfaces/sched.h>
#include <interfaces/store.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

#include "../orders.h"

enum {
    WATCHER_PRIORITY = 20,
    SPINNER_PRIORITY = 15,
};

static _Atomic uint32_t news;
static _Atomic bool is_over;
static sem_t has_news;

long serve_store_who(void)
{
    return (long)janus_caller();
}

long serve_store_act(uint32_t order, uint64_t x, uint64_t y, uint64_t z)
{
    (void)order, (void)x, (void)y, (void)z;
    return 0;
}

void janus_client_gone(uint64_t client)
{
    (void)client;
    sched_set_priority(janus_thread(), WATCHER_PRIORITY);
    news++;
    sem_post(&has_news);
}

static void *starve_supervisor(void *unused)
{
    sched_set_priority(janus_thread(), SPINNER_PRIORITY);
    while (!is_over)
        continue;
    return unused;
}

/* Two clients stop while the watcher looks for more, and it goes on much later. */
int main(void)
{
    const uint32_t lowest = janus_find("lowest"), highest = janus_find("highest");
    pthread_t thread;

    sem_init(&has_news, 0, 0);
    pthread_create(&thread, NULL, starve_supervisor, NULL);
    for (uint32_t id = lowest + 1; id < highest; id++)
        control_destroy(id);
    sem_wait(&has_news);
    sleep_for(5 * MICROSECOND);
    control_destroy(highest);
    control_destroy(lowest);
    for (uint64_t end = janus_now() + 11 * MILLISECOND; janus_now() < end;)
        continue;
    sleep_for(MILLISECOND);
    printf("%u early notices\n", news);
    is_over = true;
    return 0;
}
