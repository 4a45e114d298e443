/*
 * L4-style rendezvous, as an extension of the scheduler. Each component has one endpoint, served by
 * one of its threads. On its own core a client lends the server its context, so the switch needs no
 * word with the policy, and the server's work is the client's in priority and in budget.
 */
#pragma once

#include "components/sched/state.h"

/* All of it is under the queue's lock. */
struct endpoint {
    struct wait_queue callers; /* owned by the server's thread, once that has first waited */
    struct thread *waiting;    /* that thread, while it waits and there is no caller */
    bool is_open;
} __attribute__((aligned(64)));

extern struct endpoint endpoints[MAX_COMPONENTS];

#define SET(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

static inline void lend_context(struct thread *client, struct thread *server)
{
    server->context = client->context;
    server->context->holder = server;
}

/* Returns the client. If it had lent its context, it holds that again. */
static inline struct thread *part(struct thread *server, long result)
{
    struct thread *client = server->client;

    server->client = NULL;
    SET(client->server, NULL);
    client->result = result;
    SET(client->wait, WAIT_NONE);
    if (server->context != &server->own_context) {
        server->context->holder = client;
        server->context = &server->own_context;
    }
    return client;
}
