/* The memcached interface: checks what a caller passes, and does the rest as its worker. */
#include <errno.h>
#include <interfaces/memcached.h>

#include "budget.h"
#include "connections.h"
#include "datagrams.h"
#include "recall.h"
#include "streams.h"

long serve_memcached_open(uint32_t kind, uint32_t region, uint64_t *handle)
{
    if (kind != MEMCACHED_STREAM && kind != MEMCACHED_DATAGRAMS)
        return -EINVAL;
    if (!janus_region_bytes(region, 0, 1))
        return -EFAULT;

    uint64_t caller = calling_client();
    struct client *client = client_of(caller);

    client_enter(client);
    long status = connection_open(caller, kind == MEMCACHED_DATAGRAMS, region, handle);
    client_leave(client);
    return status;
}

static long exchange(struct connection *connection, uint32_t offset, uint32_t length, uint32_t room,
                     uint32_t *consumed, uint32_t *produced)
{
    if (length > MEMCACHED_MAX_BYTES || room > MEMCACHED_MAX_BYTES)
        return -EMSGSIZE;
    if (length > 0 && connection->finished)
        return -EPIPE;
    char *bytes = janus_region_bytes(connection->region, offset, (uint64_t)length + room);
    if (!bytes)
        return -EFAULT;

    connection->transfer = (struct transfer){bytes, length, bytes + length, room};
    connection->client->exchanging = connection->upstream;
    budget_begin(connection);
    long status = IS_UDP(connection->upstream->transport) ? datagram_exchange(connection)
                                                          : stream_exchange(connection);
    *consumed = length - (uint32_t)connection->transfer.input_left;
    *produced = room - (uint32_t)connection->transfer.room_left;
    if (*consumed | *produced)
        connection->last_moved = current_time;
    /* The region may be gone by the time that another thread works on this connection. */
    connection->transfer = (struct transfer){0};
    budget_trim(connection->client->worker);
    return status;
}

long serve_memcached_exchange(uint64_t handle, uint32_t offset, uint32_t length, uint32_t room,
                              uint32_t *consumed, uint32_t *produced)
{
    uint64_t caller = calling_client();
    struct client *client = client_of(caller);

    client_enter(client);
    struct connection *connection = connection_find(caller, handle);
    long status =
        connection ? exchange(connection, offset, length, room, consumed, produced) : -EBADF;
    bool must_wait = status == MEMCACHED_LATER && connection->waits;

    client_leave(client);
    recall_if_overdrawn(client);
    if (unlikely(must_wait))
        budget_drop_stalled();
    return status;
}

long serve_memcached_finish(uint64_t handle)
{
    uint64_t caller = calling_client();
    struct client *client = client_of(caller);

    client_enter(client);
    struct connection *connection = connection_find(caller, handle);
    long status = 0;

    if (!connection)
        status = -EBADF;
    else if (IS_UDP(connection->upstream->transport))
        status = -EINVAL;
    else
        connection->finished = true;
    client_leave(client);
    return status;
}

long serve_memcached_close(uint64_t handle)
{
    uint64_t caller = calling_client();
    struct client *client = client_of(caller);

    client_enter(client);
    struct connection *connection = connection_find(caller, handle);

    if (connection)
        connection_close(connection);
    client_leave(client);
    return connection ? 0 : -EBADF;
}

void janus_client_gone(uint64_t identity)
{
    struct client *client = client_of(identity);

    if (!client)
        return;
    client_enter(client);
    connections_close_all(identity);
    client_leave(client);
}
