#include "budget.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>

#include "gets.h"
#include "store/shares.h"

enum {
    /* Input that is at hand runs without asking again, so it is charged for its replies too. */
    SLICE_BYTES = GET_SLICE_KEYS * sizeof(mc_resp),
    REQUEST_BYTES = READ_BUFFER_SIZE + SLICE_BYTES,
    LEAST_OWN_BYTES = 64 << 10,
    STALLED_SECONDS = 9,
    LONGEST_RETRANSMISSION_SECONDS = 120,
    SPARE_BUFFERS = 8,
};

/*
 * How much all clients may hold when one takes more, in sixteenths of the memory that items leave.
 * Those that hold the most stop first, and a line that has begun goes before a new one.
 */
enum level {
    FOR_REQUESTS = 5,
    FOR_LINES = 7,
    FOR_FIRST_LINES = 9, /* of clients whose other connections are within their own parts */
    FOR_OWN_PARTS = 12,

    OWN_PARTS = 2,
    PASSES = 1,
};

atomic_size_t budget_total_bytes;

/* Half-read lines could all wait for one another. One with a pass grows to its end regardless. */
static atomic_size_t passes_out;

static size_t bytes_at(enum level level)
{
    return shares.other_bytes / 16 * level;
}

static size_t own_bytes(void)
{
    return MAX(bytes_at(OWN_PARTS) / client_count, (size_t)LEAST_OWN_BYTES);
}

/* Whether the connection may hold this much, in place of what it does. */
static bool fits(const struct connection *connection, size_t bytes, enum level level)
{
    size_t of_others = connection->client->charged_bytes - connection->charged_bytes;

    if (of_others + bytes <= own_bytes())
        level = FOR_OWN_PARTS;
    else if (level == FOR_LINES && of_others <= own_bytes())
        level = FOR_FIRST_LINES;
    return budget_total_bytes - connection->charged_bytes + bytes <= bytes_at(level);
}

static bool wait_unless(bool is_admitted, struct connection *connection)
{
    connection->client->waiters -= connection->waits;
    connection->waits = !is_admitted;
    connection->last_moved = current_time;
    connection->client->waiters += connection->waits;
    return is_admitted;
}

bool budget_admits_when_short(struct connection *connection)
{
    /* A newcomer lets those that wait ask first. */
    bool has_turn = connection->waits || connection->has_turn || connection->client->waiters == 0;

    connection->has_turn = false;
    return wait_unless(has_turn && fits(connection, REQUEST_BYTES, FOR_REQUESTS), connection);
}

static bool take_pass(struct connection *connection)
{
    struct client *client = connection->client;

    if (client->with_pass)
        return client->with_pass == connection;
    if (passes_out++ < MAX(bytes_at(PASSES) / GET_MAX_LINE_BYTES, 1))
        client->with_pass = connection;
    else
        passes_out--;
    return client->with_pass != NULL;
}

bool budget_admits_line(struct connection *connection, size_t buffer_bytes)
{
    return wait_unless(fits(connection, buffer_bytes + SLICE_BYTES, FOR_LINES) ||
                           take_pass(connection),
                       connection);
}

void budget_end_line(struct connection *connection)
{
    connection->waited = 0;
    if (connection->client->with_pass != connection)
        return;
    connection->client->with_pass = NULL;
    passes_out--;
}

static size_t held_bytes(struct connection *connection)
{
    const conn *upstream = connection->upstream;
    size_t input_bytes = (size_t)upstream->rsize;

    if (!upstream->resp_head) {
        connection->replies = 0;
        return IS_UDP(upstream->transport) || input_bytes == 0 ? 0 : input_bytes + SLICE_BYTES;
    }
    connection->replies =
        connection->client->thread.stats.response_obj_count - connection->others_replies;
    return input_bytes + connection->text_bytes +
           MAX(connection->replies * sizeof(mc_resp), input_bytes ? (size_t)SLICE_BYTES : 0);
}

static void set_charge(struct connection *connection, size_t bytes)
{
    struct client *client = connection->client;

    client->charged_bytes += bytes - connection->charged_bytes;
    budget_total_bytes += bytes - connection->charged_bytes;
    connection->charged_bytes = bytes;
    if (bytes > 0)
        return;
    budget_end_line(connection);
    if (client->with_datagram == connection)
        client->with_datagram = NULL;
}

void budget_refund(struct connection *connection)
{
    wait_unless(true, connection);
    budget_end_line(connection);
    set_charge(connection, 0);
}

static __attribute__((noinline)) void change_charge(struct connection *connection, size_t bytes)
{
    struct client *client = connection->client;

    /* A datagram cannot wait, so each client may always be in the middle of one reply. */
    if (IS_UDP(connection->upstream->transport) && bytes > connection->charged_bytes) {
        if (!client->with_datagram)
            client->with_datagram = connection;
        if (client->with_datagram != connection && !fits(connection, bytes, FOR_REQUESTS)) {
            connection_drop(connection, "too many replies to datagrams were left unread");
            return;
        }
    }
    set_charge(connection, bytes);
}

void budget_charge(struct connection *connection)
{
    size_t bytes = held_bytes(connection);

    if (bytes != connection->charged_bytes)
        change_charge(connection, bytes);
}

/* A peer whose input was held up has backed off, and may take as long again to send the rest. */
static bool is_stalled(const struct connection *connection)
{
    bool owes_input = connection->upstream->state != conn_mwrite;
    rel_time_t grace = owes_input ? MIN(connection->waited, LONGEST_RETRANSMISSION_SECONDS) : 0;

    return current_time - connection->last_moved > STALLED_SECONDS + grace;
}

/* Drops the client's stalled connections until it holds no more than `kept_bytes`, and no pass. */
static void drop_stalled_of(struct client *client, size_t kept_bytes)
{
    struct connection *connection;

    client_enter(client);
    LIST_FOREACH(connection, &client->open, link)
    {
        if (connection->charged_bytes > 0 && !connection->ended && !connection->lent &&
            is_stalled(connection) &&
            (client->charged_bytes > kept_bytes || client->with_pass == connection))
            connection_drop(connection, "a stalled connection held memory, and was dropped");
    }
    client_leave(client);
}

void budget_drop_stalled(void)
{
    static _Atomic rel_time_t last_time;
    rel_time_t now = current_time;

    if (atomic_exchange(&last_time, now) == now)
        return;
    for (unsigned id = 0; id < MAX_COMPONENTS; id++) {
        if (clients[id])
            drop_stalled_of(clients[id], own_bytes());
    }
    /* With very many clients, their least parts add up to more than there is. */
    for (unsigned id = 0; id < MAX_COMPONENTS; id++) {
        if (clients[id] && budget_total_bytes + LEAST_OWN_BYTES > bytes_at(FOR_OWN_PARTS))
            drop_stalled_of(clients[id], 0);
    }
}

void budget_write_and_free(conn *upstream, char *text, int length)
{
    struct connection *connection = &connections[upstream->sfd];
    size_t bytes = malloc_usable_size(text);

    /* A dump's size is known only now, when it is too late to wait. */
    if (bytes > SLICE_BYTES && connection->client->charged_bytes > own_bytes() &&
        budget_total_bytes > bytes_at(FOR_FIRST_LINES)) {
        free(text);
        write_and_free(upstream, NULL, 0);
        return;
    }
    connection->text_bytes += bytes;
    write_and_free(upstream, text, length);
    /* Or memcached would stack up the dumps of several commands before it sent one. */
    if (connection->text_bytes > SLICE_BYTES)
        conn_set_state(upstream, conn_mwrite);
}

void budget_trim(struct worker *worker)
{
    cache_t *buffers = worker->upstream->rbuf_cache;

    while (buffers->freecurr > SPARE_BUFFERS) {
        free(do_cache_alloc(buffers));
        buffers->total--;
    }
}
