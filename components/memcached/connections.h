/* Who owns which of memcached's connections. All but connections_start need the worker's lock. */
#pragma once

#include <stdatomic.h>

#include "workers.h"

struct client {
    LIST_HEAD(, connection) open;
    unsigned connections;
    size_t charged_bytes;
};

/* What is left of the caller's bytes during an exchange. */
struct transfer {
    const char *input;
    size_t input_left;
    char *output;
    size_t room_left;
};

struct connection {
    /* Other workers may read this, to learn that the connection is none of theirs. */
    _Atomic uint64_t owner; /* 0 once its client has closed it */

    struct worker *worker;
    struct client *client;
    conn *upstream;
    uint32_t serial; /* tells this use of the slot from earlier ones */
    uint32_t region;
    struct transfer transfer;
    size_t charged_bytes;
    bool ended;           /* memcached has closed its side */
    bool lent;            /* a background thread has it, or has left output in its outbox */
    atomic_bool finished; /* no more input will come */
    struct outbox *outbox;
    LIST_ENTRY(connection) link; /* among the free, its client's open or its worker's abandoned */
} __attribute__((aligned(64)));  /* neighbours may be busy on different cores */

/* Indexed by what memcached takes for a descriptor. */
extern struct connection *connections;

void connections_start(void);

/* 0 and a handle, or a negated errno value. */
long connection_open(struct worker *worker, uint64_t caller, bool datagrams, uint32_t region,
                     uint64_t *handle);

/* NULL unless the handle is of an open connection of this caller. */
struct connection *connection_find(uint64_t caller, uint64_t handle);

void connection_close(struct connection *connection);
void connections_close_all(uint64_t owner);

/* Frees the connections that were closed while lent, and that have since been given back. */
void connections_reap(struct worker *worker);
