/*
 * L4-style rendezvous, as an extension of the scheduler. Each component has one endpoint, served by
 * one of its threads. On its own core a client lends the server its context, so the switch needs no
 * word with the policy, and the server's work is the client's in priority and in budget.
 */
#pragma once

#include "components/sched/core/core.h"

/* The server's thread starts a WAIT_FOR_CALL under the queue's lock, and only if that is empty. */
struct endpoint {
    struct wait_queue callers; /* owned by the server's thread, once that has first waited */
    struct spin_lock lock;
    bool is_open; /* under that lock too */
} __attribute__((aligned(64)));

extern struct endpoint *endpoints;

/* Whether the spec lets the one call the other. The server may be any number. */
bool endpoint_admits(uint32_t client, uint32_t server);

#define SET(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

static inline void lend_context(struct thread *client, struct thread *server)
{
    server->context = client->context;
    server->context->holder = server;
}

static inline void deliver(struct thread *thread, uint64_t first, uint64_t second, long result)
{
    thread->message[0] = first;
    thread->message[1] = second;
    thread->result = result;
}

/* Nobody writes to a running thread's message. */
static inline long leave_with_message(struct thread *self, uint64_t *first, uint64_t *second)
{
    core_leave_chosen(self);
    *first = self->message[0];
    *second = self->message[1];
    return self->result;
}

static inline void give_context_back(struct thread *server, struct thread *client,
                                     struct context *context)
{
    context->holder = client;
    server->context = &server->own_context;
}

static inline void forget_client(struct thread *server, struct thread *client)
{
    server->client = NULL;
    SET(client->server, NULL);
    SET(client->wait, WAIT_NONE);
}

/* Returns the client. If it had lent its context, it holds that again. */
static inline struct thread *part(struct thread *server)
{
    struct thread *client = server->client;

    if (server->context != &server->own_context)
        give_context_back(server, client, server->context);
    forget_client(server, client);
    return client;
}
