#include "budget.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>

#include "../store/shares.h"
#include "gets.h"
#include "small_requests.h"

enum {
    /* Input that is at hand runs without asking again, so it is charged for its replies too. */
    SLICE_BYTES = GET_SLICE_KEYS * sizeof(mc_resp),
    REQUEST_BYTES = READ_BUFFER_SIZE + SLICE_BYTES,
    PASS_BYTES = GET_MAX_LINE_BYTES + SLICE_BYTES,
    SMALL_BYTES = 2 * sizeof(mc_resp),
    DATAGRAM_BYTES = UDP_READ_BUFFER_SIZE + SLICE_BYTES,
    MOST_SMALL_REQUESTS = 8,
    LEAST_OWN_BYTES = 64 << 10,
    STALLED_SECONDS = 9,
    LONGEST_WAIT_SECONDS = 30, /* for other clients, whose stalled connections go well before */
    LONGEST_RETRANSMISSION_SECONDS = 120,
    SPARE_BUFFERS = 8,
    SWEPT_AT_ONCE = 16, /* of each worker's clients */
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
    /* Beyond all those levels. */
    SMALL_REQUESTS = 1,
    DATAGRAM_PASSES = 1,
};

atomic_size_t budget_total_bytes;

/* Half-read lines could all wait for one another. One with a pass grows to its end regardless. */
static atomic_size_t passes_out;

/* A datagram cannot wait. One with such a pass runs, and may hold its reply, regardless. */
static atomic_size_t datagram_passes_out;

size_t budget_reserved_bytes(void)
{
    return client_count * (SMALL_BYTES + CONNECTIONS_PER_CLIENT * sizeof(conn));
}

static size_t bytes_at(enum level level)
{
    return shares.other_bytes / 16 * level;
}

/* In a small memcached one line outgrows the part for passes. Own parts must not pay for that. */
static size_t limit_at(enum level level)
{
    size_t excess = PASS_BYTES - MIN(PASS_BYTES, bytes_at(PASSES));

    return bytes_at(level) + (level == FOR_OWN_PARTS && passes_out ? excess : 0);
}

/* Among too many, a client has no part of its own, but one that holds as little still goes first.
 */
static bool are_own_parts_promised(void)
{
    return bytes_at(OWN_PARTS) / client_count >= LEAST_OWN_BYTES;
}

static size_t own_bytes(void)
{
    return are_own_parts_promised() ? bytes_at(OWN_PARTS) / client_count : LEAST_OWN_BYTES;
}

/* Whether the connection may hold this much, in place of what it does. */
static bool fits(const struct connection *connection, size_t bytes, enum level level)
{
    size_t of_others = connection->client->charged_bytes - connection->charged_bytes;

    if (of_others + bytes <= own_bytes())
        level = FOR_OWN_PARTS;
    else if (level == FOR_LINES && of_others <= own_bytes())
        level = FOR_FIRST_LINES;
    return budget_total_bytes - connection->charged_bytes + bytes <= limit_at(level);
}

static bool wait_unless(bool is_admitted, struct connection *connection)
{
    connection->client->waiters -= connection->waits;
    connection->waits = !is_admitted;
    connection->last_moved = current_time;
    connection->client->waiters += connection->waits;
    return is_admitted;
}

/* No neighbour can take these. Each client's first is among the reserved bytes. */
static bool has_room_for_small(const struct connection *connection)
{
    size_t most =
        MIN(bytes_at(SMALL_REQUESTS) / client_count / SMALL_BYTES, (size_t)MOST_SMALL_REQUESTS);

    return connection->client->small_requests - connection->counts_as_small < MAX(most, 1);
}

/* A newcomer lets those that wait ask first. */
static bool has_turn(const struct connection *connection)
{
    return connection->waits || connection->has_turn || connection->client->waiters == 0;
}

static bool admit_if(bool is_admitted, struct connection *connection)
{
    connection->has_turn = false;
    if (is_admitted)
        connection->kept_out = 0;
    return wait_unless(is_admitted, connection);
}

size_t budget_admitted_when_short(struct connection *connection, const char *input, size_t bytes)
{
    bool has_room = fits(connection, REQUEST_BYTES, FOR_REQUESTS);
    size_t small_bytes = has_room ? 0 : small_request_bytes(connection, input, bytes);

    connection->is_small = small_bytes;
    has_room |= small_bytes && has_room_for_small(connection);
    if (!admit_if(has_turn(connection) && has_room, connection))
        return 0;
    return small_bytes ? small_bytes : bytes;
}

bool budget_admits_waiter(struct connection *connection)
{
    const struct transfer *transfer = &connection->transfer;

    /* The rest of its line may have come. It is judged again once it has been copied. */
    if (transfer->input_left > 0)
        connection->is_small =
            small_request_bytes(connection, transfer->input, transfer->input_left);
    return admit_if(fits(connection, REQUEST_BYTES, FOR_REQUESTS) ||
                        (connection->is_small && has_room_for_small(connection)),
                    connection);
}

/* A client has one of a kind at most. `holder` is where it notes which connection has that. */
static bool take_pass(struct connection *connection, struct connection **holder, atomic_size_t *out,
                      size_t most)
{
    if (*holder)
        return *holder == connection;
    if ((*out)++ < MAX(most, 1))
        *holder = connection;
    else
        (*out)--;
    return *holder != NULL;
}

bool budget_admits_datagram_when_short(struct connection *connection, const char *request,
                                       size_t bytes)
{
    connection->is_small = false;
    if (fits(connection, DATAGRAM_BYTES, FOR_REQUESTS) ||
        take_pass(connection, &connection->client->with_datagram_pass, &datagram_passes_out,
                  bytes_at(DATAGRAM_PASSES) / DATAGRAM_BYTES))
        return true;
    connection->is_small = small_request_bytes(connection, request, bytes);
    return connection->is_small && has_room_for_small(connection);
}

void budget_return_datagram_pass(struct connection *connection)
{
    if (connection->client->with_datagram_pass != connection)
        return;
    connection->client->with_datagram_pass = NULL;
    datagram_passes_out--;
}

bool budget_admits_line(struct connection *connection, size_t buffer_bytes)
{
    return wait_unless(fits(connection, buffer_bytes + SLICE_BYTES, FOR_LINES) ||
                           take_pass(connection, &connection->client->with_pass, &passes_out,
                                     bytes_at(PASSES) / PASS_BYTES),
                       connection);
}

/* If so, its turn will come whatever other clients do. */
static bool waits_for_own_client(const struct connection *connection)
{
    const struct client *client = connection->client;

    if (connection->upstream->rbytes > 0)
        return client->with_pass != NULL;
    return connection->is_small ||
           client->charged_bytes - connection->charged_bytes + REQUEST_BYTES > own_bytes();
}

void budget_count_wait(struct connection *connection)
{
    rel_time_t now = current_time, seconds = now - connection->last_moved;

    connection->last_moved = now;
    connection->waited += seconds;
    connection->kept_out = waits_for_own_client(connection) ? 0 : connection->kept_out + seconds;
}

bool budget_is_overdue(const struct connection *connection)
{
    return connection->kept_out >= LONGEST_WAIT_SECONDS;
}

void budget_end_line(struct connection *connection)
{
    connection->waited = connection->kept_out = 0;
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

static void charge_client(struct client *client, size_t bytes)
{
    if (client->charged_bytes == 0 && bytes > 0) {
        TAILQ_INSERT_TAIL(&client->worker->holders, client, among_holders);
        client->swept_at = current_time;
    } else if (client->charged_bytes > 0 && bytes == 0) {
        TAILQ_REMOVE(&client->worker->holders, client, among_holders);
    }
    client->charged_bytes = bytes;
}

static void set_charge(struct connection *connection, size_t bytes)
{
    struct client *client = connection->client;

    charge_client(client, client->charged_bytes + bytes - connection->charged_bytes);
    budget_total_bytes += bytes - connection->charged_bytes;
    connection->charged_bytes = bytes;
    client->small_requests -= connection->counts_as_small;
    connection->counts_as_small = connection->is_small && bytes > 0;
    client->small_requests += connection->counts_as_small;
    if (bytes == 0)
        budget_end_line(connection);
}

void budget_refund(struct connection *connection)
{
    wait_unless(true, connection);
    budget_end_line(connection);
    budget_end_datagram(connection);
    set_charge(connection, 0);
}

static __attribute__((noinline)) void change_charge(struct connection *connection, size_t bytes)
{
    if (IS_UDP(connection->upstream->transport) && connection->is_small && bytes > SMALL_BYTES)
        connection_drop(connection, "no room for what followed a datagram's first request");
    else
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

/* Drops its stalled connections until it holds no pass, and leaves room in its own part. */
static long drop_stalled_of(void *argument)
{
    struct client *client = argument;
    struct connection *connection;
    size_t wanted_bytes = client->waiters ? REQUEST_BYTES : 0;
    bool keeps_part =
        are_own_parts_promised() || budget_total_bytes + LEAST_OWN_BYTES <= limit_at(FOR_OWN_PARTS);
    size_t kept_bytes = keeps_part ? own_bytes() : 0;

    LIST_FOREACH(connection, &client->open, link)
    {
        if (connection->charged_bytes > 0 && !connection->ended && !connection->lent &&
            is_stalled(connection) &&
            (client->charged_bytes + wanted_bytes > kept_bytes || client->with_pass == connection))
            connection_drop(connection, "a stalled connection held memory, and was dropped");
    }
    return 0;
}

/* One that holds memory, and has not been looked at in this second; or NULL. */
static struct client *next_to_sweep(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    struct client *client = TAILQ_FIRST(&worker->holders);
    bool is_due = client && client->swept_at != current_time;

    if (is_due) {
        client->swept_at = current_time;
        TAILQ_REMOVE(&worker->holders, client, among_holders);
        TAILQ_INSERT_TAIL(&worker->holders, client, among_holders);
    }
    pthread_mutex_unlock(&worker->lock);
    return is_due ? client : NULL;
}

void budget_drop_stalled(void)
{
    static _Atomic rel_time_t finished_at;
    rel_time_t now = current_time;
    bool is_finished = true;

    if (finished_at == now)
        return;
    for (struct worker *worker = workers; worker < workers + worker_count; worker++) {
        struct client *client = NULL;

        for (int i = 0; i < SWEPT_AT_ONCE && (client = next_to_sweep(worker)); i++)
            client_run(client, drop_stalled_of, client);
        is_finished &= !client;
    }
    if (is_finished)
        finished_at = now;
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
