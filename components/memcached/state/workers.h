/*
 * A worker is one of memcached's LIBEVENT_THREADs: buffers and a log that only one
 * thread may use at a time. Callers borrow them, so their number (-t) is not tied to the callers'.
 */
#pragma once

#include <janus/self.h>

#include "upstream.h"

struct worker {
    /* Held by whoever acts as this worker. It guards the worker's clients and connections too. */
    pthread_mutex_t lock;
    LIBEVENT_THREAD *upstream;
    char *stack_top;             /* for callers */
    mc_resp_bundle *open_bundle; /* its stock of reply buffers, between calls */
    char *spare_datagram_buffer;
    LIST_HEAD(, connection) abandoned; /* closed by their clients while lent */
    TAILQ_HEAD(, client) holders;      /* budget.c's: those whose connections hold memory */
    conn stand_in;                     /* for item functions, which want a connection */

    pthread_mutex_t notification_lock;
    pthread_cond_t notified;
    uint64_t notifications;
} __attribute__((aligned(64)));

extern struct worker workers[];
extern unsigned worker_count;

/* For the next of memcached's threads. */
struct worker *worker_add(void);

static inline struct worker *worker_of(uint64_t client)
{
    return &workers[janus_component_id(client) % worker_count];
}

/*
 * Calls the function on the worker's stack, so that thousands of callers need not each pay for one
 * that deep. The caller holds the worker's lock.
 */
long worker_call(void *argument, long (*function)(void *argument), char *stack_top);
