#include "connections.h"

#include <err.h>
#include <errno.h>
#include <janus.h>
#include <janus/self.h>
#include <stdlib.h>
#include <sys/param.h>

#include "../state/params.h"
#include "budget.h"
#include "commands.h"
#include "datagrams.h"
#include "outbox.h"
#include "streams.h"

struct connection *connections;

static pthread_mutex_t free_slots_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, connection) free_slots;

/* Half of the slots are divided among the clients. The others go to whoever comes first. */
static unsigned slots_of_each, free_common_slots;

static void free_slot(struct client *client, struct connection *connection)
{
    pthread_mutex_lock(&free_slots_lock);
    LIST_INSERT_HEAD(&free_slots, connection, link);
    free_common_slots += client->slots-- > slots_of_each;
    pthread_mutex_unlock(&free_slots_lock);
}

static struct connection *take_slot(struct client *client)
{
    struct connection *connection = NULL;

    pthread_mutex_lock(&free_slots_lock);
    if (client->slots < slots_of_each || free_common_slots) {
        free_common_slots -= ++client->slots > slots_of_each;
        connection = LIST_FIRST(&free_slots);
        LIST_REMOVE(connection, link);
    }
    pthread_mutex_unlock(&free_slots_lock);
    return connection;
}

void connections_start(void)
{
    connections =
        aligned_alloc(_Alignof(struct connection), (size_t)settings.maxconns * sizeof *connections);
    if (!connections)
        errx(EXIT_FAILURE, "options: no memory for -c %d", settings.maxconns);

    /* Clients may still hold handles from before a restart, which must not name new connections. */
    uint32_t first_serial = (uint32_t)janus_now();
    for (int descriptor = settings.maxconns - 1; descriptor >= 0; descriptor--) {
        connections[descriptor] = (struct connection){.serial = first_serial};
        if (descriptor >= FIRST_DESCRIPTOR) {
            LIST_INSERT_HEAD(&free_slots, &connections[descriptor], link);
            free_common_slots++;
        }
    }
    slots_of_each = MIN(free_common_slots / 2 / MAX(client_count, 1), params.connections);
    free_common_slots -= slots_of_each * client_count;
}

void connections_close_all(uint64_t owner)
{
    struct connection *connection, *next;

    LIST_FOREACH_SAFE(connection, &client_of(owner)->open, link, next)
    {
        if (connection->owner == owner)
            connection_close(connection);
    }
}

static long reject(struct client *client, long error)
{
    client->keyspace->counts.rejected_connections++;
    keyspace_report(client->keyspace, "too many open connections");
    return error;
}

long connection_open(uint64_t caller, bool datagrams, uint32_t region, uint64_t *handle)
{
    struct client *client = client_of(caller);
    if (client->connections >= params.connections)
        return reject(client, -EMFILE);

    struct connection *connection = take_slot(client);
    if (!connection)
        return reject(client, -ENFILE);

    int descriptor = (int)(connection - connections);
    conn *upstream =
        conn_new(descriptor, datagrams ? conn_read : conn_new_cmd, EV_READ | EV_PERSIST,
                 READ_BUFFER_CACHED, datagrams ? udp_transport : tcp_transport, client->thread.base,
                 NULL, 0, settings.binding_protocol);
    if (!upstream) {
        free_slot(client, connection);
        return -ENOMEM;
    }
    upstream->thread = &client->thread;
    upstream->cas = 0; /* 1.6.38 would give the last client's to this one's first item */
    upstream->try_read_command = command_run;
    upstream->read = datagrams ? datagram_read_beyond : stream_read;
    upstream->sendmsg = stream_send;
    upstream->write = outbox_write;

    client->connections++;
    client->keyspace->connections++;
    client->keyspace->counts.total_connections++;
    LIST_INSERT_HEAD(&client->open, connection, link);
    connection->client = client;
    connection->upstream = upstream;
    connection->serial++;
    connection->region = region;
    connection->ended = connection->lent = false;
    connection->finished = connection->has_turn = connection->is_small = false;
    connection->replies = 0;
    connection->refusal = (struct refusal){0};
    connection->get = (struct long_get){0};
    connection->owner = caller;
    pthread_mutex_lock(&client->keyspace->slots_lock);
    TAILQ_INSERT_TAIL(&client->keyspace->slots, connection, in_keyspace);
    pthread_mutex_unlock(&client->keyspace->slots_lock);
    *handle = (uint64_t)connection->serial << 32 | (uint32_t)descriptor;
    return 0;
}

struct connection *connection_find(uint64_t caller, uint64_t handle)
{
    uint32_t descriptor = (uint32_t)handle;

    if (descriptor >= (uint32_t)settings.maxconns)
        return NULL;
    struct connection *connection = &connections[descriptor];
    return connection->owner == caller && connection->serial == handle >> 32 ? connection : NULL;
}

static void free_unless_lent(struct connection *connection)
{
    conn *upstream = connection->upstream;

    LIST_REMOVE(connection, link);
    if (!connection->ended) {
        if (!upstream->event.added) {
            LIST_INSERT_HEAD(&connection->client->worker->abandoned, connection, link);
            return;
        }
        if (IS_UDP(upstream->transport)) {
            /* memcached never closes a UDP socket, so it must take this one for a stream. */
            datagram_release_buffer(connection);
            upstream->transport = tcp_transport;
        }
        conn_set_state(upstream, conn_closing);
        event_fire(&upstream->event, EV_READ);
    }
    outbox_free(connection);
    budget_trim(connection->client->worker);
    free_slot(connection->client, connection);
}

void connection_drop(struct connection *connection, const char *reason)
{
    conn_set_state(connection->upstream, conn_closing);
    event_fire(&connection->upstream->event, EV_READ);
    if (IS_UDP(connection->upstream->transport))
        datagram_release_buffer(connection);
    connection->replies = 0;
    connection->get = (struct long_get){0};
    budget_refund(connection);
    keyspace_report(connection->client->keyspace, reason);
}

void connection_close(struct connection *connection)
{
    struct keyspace *keyspace = connection->client->keyspace;

    pthread_mutex_lock(&keyspace->slots_lock);
    TAILQ_REMOVE(&keyspace->slots, connection, in_keyspace);
    pthread_mutex_unlock(&keyspace->slots_lock);
    budget_refund(connection);
    connection->client->connections--;
    connection->client->exchanging = NULL;
    connection->finished = true;
    connection->owner = 0;
    free_unless_lent(connection);
}

void connections_visit(struct keyspace *keyspace,
                       void (*visit)(const conn *upstream, void *context), void *context)
{
    const struct connection *connection;

    pthread_mutex_lock(&keyspace->slots_lock);
    TAILQ_FOREACH(connection, &keyspace->slots, in_keyspace)
    {
        if (!connection->ended)
            visit(connection->upstream, context);
    }
    pthread_mutex_unlock(&keyspace->slots_lock);
}

void connections_reap(struct worker *worker)
{
    struct connection *connection, *next;

    LIST_FOREACH_SAFE(connection, &worker->abandoned, link, next)
    {
        free_unless_lent(connection);
    }
}

/* The slot stays taken until the client closes its side too. */
int close(int descriptor)
{
    if (descriptor >= FIRST_DESCRIPTOR) {
        connections[descriptor].ended = true;
        connections[descriptor].client->keyspace->connections--;
    }
    return 0;
}
