/* A client is a component that may call memcached. Its worker's lock guards it. */
#pragma once

#include "keyspaces.h"
#include "workers.h"

struct client {
    struct worker *worker;
    struct keyspace *keyspace;
    SLIST_ENTRY(client) in_keyspace;
    LIST_HEAD(, connection) open;
    conn *exchanging; /* that of its latest exchange, while it is open */
    unsigned connections;
    unsigned
        slots; /* those too that memcached has yet to let go of; under the lock on free slots */

    /* These are budget.c's. */
    size_t charged_bytes;
    size_t waiters;
    size_t small_requests; /* that were admitted as such, and still hold memory */
    struct connection *with_pass, *with_datagram_pass;
    TAILQ_ENTRY(client) among_holders; /* while charged_bytes is not 0 */
    rel_time_t swept_at;

    /* A copy of its worker's, so that memcached counts each client's requests apart. */
    LIBEVENT_THREAD thread;
};

/* By component id. The spec lets no other component call. */
extern struct client **clients;
extern unsigned client_count;

void clients_start(void);

static inline struct client *client_of(uint64_t identity)
{
    return clients[janus_component_id(identity)];
}

/* Waits for the client's worker, and runs the function as that, with its stack and reply buffers.
 */
static inline long client_run(struct client *client, long (*function)(void *), void *argument)
{
    struct worker *worker = client->worker;

    pthread_mutex_lock(&worker->lock);
    client->thread.open_bundle = worker->open_bundle;
    long result = worker_call(argument, function, worker->stack_top);
    worker->open_bundle = client->thread.open_bundle;
    pthread_mutex_unlock(&worker->lock);
    return result;
}
