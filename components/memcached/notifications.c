/*
 * Each worker's own pthread only answers notifications from memcached's background threads, and
 * takes the worker's lock to do so. That is how pause_threads keeps callers out: the pthread waits
 * for the caller inside to leave, and then sits out the pause with the lock held.
 */
#include "notifications.h"

#include <string.h>
#include <sys/eventfd.h>

#include "connections/connections.h"

void worker_run(struct event_base *base)
{
    struct worker *worker = workers;

    while (worker->upstream->base != base)
        worker++;

    for (;;) {
        pthread_mutex_lock(&worker->notification_lock);
        while (worker->notifications == 0)
            pthread_cond_wait(&worker->notified, &worker->notification_lock);
        pthread_mutex_unlock(&worker->notification_lock);

        pthread_mutex_lock(&worker->lock);
        event_fire(worker_event(worker->upstream), EV_READ);
        connections_reap(worker);
        pthread_mutex_unlock(&worker->lock);
    }
}

/*
 * memcached makes them for each worker, in order. Only read and write ever see the first. A second
 * is for disks and proxies, and stays unused.
 */
int eventfd(unsigned count, int flags)
{
    static unsigned made;

    (void)flags;
    if (made++ % EVENTFDS_PER_WORKER != 0)
        return (int)worker_count - 1;
    worker_add()->notifications = count;
    return (int)worker_count - 1;
}

ssize_t write(int descriptor, const void *bytes, size_t size)
{
    struct worker *worker = &workers[descriptor];
    uint64_t count;

    memcpy(&count, bytes, sizeof count);
    pthread_mutex_lock(&worker->notification_lock);
    worker->notifications += count;
    pthread_cond_signal(&worker->notified);
    pthread_mutex_unlock(&worker->notification_lock);
    return (ssize_t)size;
}

ssize_t read(int descriptor, void *bytes, size_t size)
{
    struct worker *worker = &workers[descriptor];

    pthread_mutex_lock(&worker->notification_lock);
    memcpy(bytes, &worker->notifications, sizeof worker->notifications);
    worker->notifications = 0;
    pthread_mutex_unlock(&worker->notification_lock);
    return (ssize_t)size;
}
