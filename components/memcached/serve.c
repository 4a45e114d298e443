/* The memcached interface: checks what a caller passes, and does the rest as its worker. */
#include <errno.h>
#include <interfaces/memcached.h>

#include "connections/budget.h"
#include "connections/connections.h"
#include "connections/datagrams.h"
#include "connections/streams.h"
#include "recall.h"

struct opening {
    bool is_for_datagrams;
    uint32_t region;
    uint64_t *handle;
};

struct exchange {
    uint64_t caller, handle;
    uint32_t offset, length, room;
    uint32_t consumed, produced;
    bool must_wait;
};

static long as_worker(long (*function)(void *), void *argument)
{
    return client_run(client_of(calling_client()), function, argument);
}

static long open_connection(void *argument)
{
    const struct opening *call = argument;

    return connection_open(calling_client(), call->is_for_datagrams, call->region, call->handle);
}

long serve_memcached_open(uint32_t kind, uint32_t region, uint64_t *handle)
{
    if (kind != MEMCACHED_STREAM && kind != MEMCACHED_DATAGRAMS)
        return -EINVAL;
    if (!janus_region_bytes(region, 0, 1))
        return -EFAULT;
    return as_worker(open_connection,
                     &(struct opening){kind == MEMCACHED_DATAGRAMS, region, handle});
}

static long exchange(void *argument)
{
    struct exchange *call = argument;
    struct connection *connection = connection_find(call->caller, call->handle);
    uint32_t length = call->length, room = call->room;

    if (!connection)
        return -EBADF;
    if (length > MEMCACHED_MAX_BYTES || room > MEMCACHED_MAX_BYTES)
        return -EMSGSIZE;
    if (length > 0 && connection->finished)
        return -EPIPE;
    char *bytes = janus_region_bytes(connection->region, call->offset, (uint64_t)length + room);
    if (!bytes)
        return -EFAULT;

    connection->transfer = (struct transfer){bytes, length, bytes + length, room};
    connection->client->exchanging = connection->upstream;
    budget_begin(connection);
    long status = IS_UDP(connection->upstream->transport) ? datagram_exchange(connection)
                                                          : stream_exchange(connection);
    call->consumed = length - (uint32_t)connection->transfer.input_left;
    call->produced = room - (uint32_t)connection->transfer.room_left;
    if (call->consumed | call->produced)
        connection->last_moved = current_time;
    call->must_wait = connection->waits;
    /* The region may be gone by the time that another thread works on this connection. */
    connection->transfer = (struct transfer){0};
    budget_trim(connection->client->worker);
    return status;
}

long serve_memcached_exchange(uint64_t handle, uint32_t offset, uint32_t length, uint32_t room,
                              uint32_t *consumed, uint32_t *produced)
{
    struct exchange call = {calling_client(), handle, offset, length, .room = room};
    struct client *client = client_of(call.caller);
    long status = client_run(client, exchange, &call);

    *consumed = call.consumed;
    *produced = call.produced;
    recall_if_overdrawn(client);
    if (unlikely(status == MEMCACHED_LATER && call.must_wait))
        budget_drop_stalled();
    return status;
}

static long finish(void *handle)
{
    struct connection *connection = connection_find(calling_client(), *(uint64_t *)handle);

    if (!connection)
        return -EBADF;
    if (IS_UDP(connection->upstream->transport))
        return -EINVAL;
    connection->finished = true;
    return 0;
}

long serve_memcached_finish(uint64_t handle)
{
    return as_worker(finish, &handle);
}

static long close_connection(void *handle)
{
    struct connection *connection = connection_find(calling_client(), *(uint64_t *)handle);

    if (connection)
        connection_close(connection);
    return connection ? 0 : -EBADF;
}

long serve_memcached_close(uint64_t handle)
{
    return as_worker(close_connection, &handle);
}

static long close_all(void *owner)
{
    connections_close_all(*(uint64_t *)owner);
    return 0;
}

void janus_client_gone(uint64_t identity)
{
    if (client_of(identity))
        client_run(client_of(identity), close_all, &identity);
}
