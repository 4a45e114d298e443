/*
 * Limits the memory that unfinished requests and unread replies hold. A connection that would take
 * too much waits, and while one does, those whose peers have stalled are dropped. A peer that
 * reads may hold memory for any time, so a wait for other clients has a limit.
 */
#pragma once

#include "connections.h"

extern atomic_size_t budget_total_bytes;

/* What is set aside so that every client can connect and make a request for one key. */
size_t budget_reserved_bytes(void);

/* Notes what the client's other connections hold, so that an exchange need not count replies. */
static inline void budget_begin(struct connection *connection)
{
    connection->others_replies =
        connection->client->thread.stats.response_obj_count - connection->replies;
}

size_t budget_admitted_when_short(struct connection *connection, const char *input, size_t bytes);

/* How many of those bytes a connection with an empty input buffer may take. If none, it now waits.
 */
static inline size_t budget_admitted(struct connection *connection, const char *input, size_t bytes)
{
    if (likely((budget_total_bytes | connection->client->waiters) == 0))
        return bytes;
    return budget_admitted_when_short(connection, input, bytes);
}

bool budget_admits_datagram_when_short(struct connection *connection, const char *request,
                                       size_t bytes);

/* Whether it could hold a reply to that, which follows the frame's header. A datagram cannot wait.
 */
static inline bool budget_admits_datagram(struct connection *connection, const char *request,
                                          size_t bytes)
{
    return likely(budget_total_bytes == 0) ||
           budget_admits_datagram_when_short(connection, request, bytes);
}

void budget_return_datagram_pass(struct connection *connection);

/* For when its reply has left. */
static inline void budget_end_datagram(struct connection *connection)
{
    connection->is_small = false;
    if (unlikely(connection->client->with_datagram_pass != NULL))
        budget_return_datagram_pass(connection);
}

/* Whether one that waits for that may now try again. */
bool budget_admits_waiter(struct connection *connection);

/* Whether its input buffer may grow to this size. If not, it now waits. */
bool budget_admits_line(struct connection *connection, size_t buffer_bytes);

/* For when a connection that waits asks again. */
void budget_count_wait(struct connection *connection);

/* Whether other clients have kept it waiting for so long that it is to be refused. */
bool budget_is_overdue(const struct connection *connection);

/* For when its long line has been answered. */
void budget_end_line(struct connection *connection);

/* Charges the client for what the connection holds now. */
void budget_charge(struct connection *connection);

void budget_refund(struct connection *connection);

/*
 * For the end of a call whose connection waits, when the caller holds no lock. Each call looks at a
 * few of the clients that hold memory.
 */
void budget_drop_stalled(void);

/* memcached's write_and_free, which answers with text from the heap. */
void budget_write_and_free(conn *upstream, char *text, int length);

/* Frees the worker's surplus buffers. */
void budget_trim(struct worker *worker);
