/*
 * A worker is one of memcached's LIBEVENT_THREADs: buffers, statistics and a log that only one
 * thread may use at a time. Callers borrow them, so their number (-t) is not tied to the callers'.
 */
#pragma once

#include "upstream.h"

struct worker {
    /* Held by whoever acts as this worker. It guards the worker's clients and connections too. */
    pthread_mutex_t lock;
    LIBEVENT_THREAD *upstream;
    char *spare_datagram_buffer;

    pthread_mutex_t notification_lock;
    pthread_cond_t notified;
    uint64_t notifications;
} __attribute__((aligned(64)));

/* Waits for the worker that serves this component, and makes the running thread that worker. */
struct worker *worker_enter(uint32_t component);

static inline void worker_leave(struct worker *worker)
{
    pthread_mutex_unlock(&worker->lock);
}

/* The life of the pthread that memcached made for the worker with this base. */
_Noreturn void worker_run(struct event_base *base);
