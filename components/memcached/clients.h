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
    struct connection *with_pass, *with_datagram;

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

/* Waits for the client's worker, and lends the client the worker's stock of reply buffers. */
static inline void client_enter(struct client *client)
{
    pthread_mutex_lock(&client->worker->lock);
    client->thread.open_bundle = client->worker->open_bundle;
}

static inline void client_leave(struct client *client)
{
    client->worker->open_bundle = client->thread.open_bundle;
    pthread_mutex_unlock(&client->worker->lock);
}
