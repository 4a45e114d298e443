/* Who owns which of memcached's connections. All but connections_start need client_run. */
#pragma once

#include <stdatomic.h>

#include "../state/clients.h"
#include "gets.h"
#include "refusals.h"

enum {
    /* memcached gives the standard descriptors their usual meaning. */
    FIRST_DESCRIPTOR = 3,
    /* In the default of -c. Half are promised: one for a tenant's UDP, and one for TCP. */
    CONNECTIONS_PER_CLIENT = 4,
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

    struct client *client;
    conn *upstream;
    uint32_t serial; /* tells this use of the slot from earlier ones */
    uint32_t region;
    struct transfer transfer;
    struct long_get get;
    uint32_t replies;        /* that wait to be sent */
    uint32_t others_replies; /* of its client, during an exchange */
    size_t charged_bytes;
    size_t text_bytes;     /* that its replies have on the heap */
    rel_time_t last_moved; /* when an exchange last took or gave a byte, or had to wait */
    rel_time_t waited;     /* in seconds, for its latest request */
    rel_time_t kept_out;   /* seconds of its present wait that are other clients' doing */
    bool waits;            /* for memory */
    bool has_turn;         /* it has waited, and has not read since */
    bool is_small;         /* its latest request that found no room for a large one */
    bool counts_as_small;
    bool ended;           /* memcached has closed its side */
    bool lent;            /* a background thread has it, or has left output in its outbox */
    atomic_bool finished; /* no more input will come */
    struct refusal refusal;
    struct outbox *outbox;
    TAILQ_ENTRY(connection) in_keyspace; /* until its client closes it */
    LIST_ENTRY(connection) link; /* among the free, its client's open or its worker's abandoned */
} __attribute__((aligned(64)));  /* neighbours may be busy on different cores */

_Static_assert(sizeof(struct connection) == 3 << 6, "a fourth line takes half a MiB from 16M");

/* Indexed by what memcached takes for a descriptor. */
extern struct connection *connections;

/* For a request that begins with this byte. */
static inline bool connection_is_binary(const struct connection *connection, char first)
{
    enum protocol protocol = connection->upstream->protocol;

    if (protocol == negotiating_prot || IS_UDP(connection->upstream->transport))
        return (uint8_t)first == PROTOCOL_BINARY_REQ;
    return protocol == binary_prot;
}

void connections_start(void);

/* 0 and a handle, or a negated errno value. */
long connection_open(uint64_t caller, bool datagrams, uint32_t region, uint64_t *handle);

/* NULL unless the handle is of an open connection of this caller. */
struct connection *connection_find(uint64_t caller, uint64_t handle);

/* Has memcached let go of all that the connection holds. That ends a stream. */
void connection_drop(struct connection *connection, const char *reason);

void connection_close(struct connection *connection);
void connections_close_all(uint64_t owner);

/* Calls the function for each of the keyspace's open connections, of whichever worker. */
void connections_visit(struct keyspace *keyspace,
                       void (*visit)(const conn *upstream, void *context), void *context);

/* Frees those that were closed while lent, and are now back. It needs only the worker's lock. */
void connections_reap(struct worker *worker);
