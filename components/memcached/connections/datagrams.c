#include "datagrams.h"

#include <errno.h>
#include <interfaces/memcached.h>
#include <stdlib.h>
#include <string.h>

#include "budget.h"

_Static_assert(MEMCACHED_DATAGRAM_ROOM == sizeof(uint16_t) + UDP_MAX_PAYLOAD_SIZE,
               "the interface promises room for memcached's largest datagram");

/* The next datagram may be somebody else's, so the request ends here and memcached drops it. */
ssize_t datagram_read_beyond(conn *upstream, void *buffer, size_t size)
{
    (void)upstream;
    (void)buffer;
    (void)size;
    return 0;
}

ssize_t recvfrom(int descriptor, void *buffer, size_t size, int flags, struct sockaddr *sender,
                 socklen_t *sender_size)
{
    struct connection *connection = &connections[descriptor];
    size_t length = connection->transfer.input_left;

    (void)size;
    (void)flags;
    memcpy(buffer, connection->transfer.input, length);
    connection->transfer.input_left = 0;
    if (length > UDP_HEADER_SIZE &&
        !budget_admits_datagram(connection, (char *)buffer + UDP_HEADER_SIZE,
                                length - UDP_HEADER_SIZE)) {
        refusal_start_datagram(connection, buffer, length);
        return 0;
    }
    getpeername(descriptor, sender, sender_size);

    /* A quit, or a value cut short, leaves these set for the next sender. */
    conn *upstream = connection->upstream;
    upstream->close_after_write = upstream->set_stale = upstream->mset_res = false;
    upstream->cas = 0;
    return (ssize_t)length;
}

ssize_t sendmsg(int descriptor, const struct msghdr *message, int flags)
{
    struct connection *connection = &connections[descriptor];
    struct transfer *transfer = &connection->transfer;
    char *next = transfer->output + sizeof(uint16_t);

    (void)flags;
    if (transfer->room_left < MEMCACHED_DATAGRAM_ROOM) {
        /* memcached has counted this datagram already, and would count it again. */
        connection->upstream->resp_head->udp_sequence--;
        errno = EAGAIN;
        return -1;
    }
    const struct iovec *part = message->msg_iov, *end = part + message->msg_iovlen;

    /* memcached's frame header comes first. */
    memcpy(next, part->iov_base, UDP_HEADER_SIZE);
    for (next += UDP_HEADER_SIZE; ++part < end;)
        next = (char *)memcpy(next, part->iov_base, part->iov_len) + part->iov_len;

    uint16_t length = (uint16_t)(next - transfer->output - sizeof length);
    memcpy(transfer->output, &length, sizeof length);
    transfer->output += sizeof length + length;
    transfer->room_left -= sizeof length + length;
    return length;
}

static bool take_buffer(struct connection *connection)
{
    struct worker *worker = connection->client->worker;
    conn *upstream = connection->upstream;
    char *spare = worker->spare_datagram_buffer;

    worker->spare_datagram_buffer = NULL;
    upstream->rbuf = upstream->rcurr = spare ? spare : malloc(UDP_READ_BUFFER_SIZE);
    upstream->rsize = UDP_READ_BUFFER_SIZE;
    /* Or memcached would swap it for a larger one, to wait for the rest of a long line. */
    upstream->rbuf_malloced = true;
    return upstream->rbuf != NULL;
}

void datagram_release_buffer(struct connection *connection)
{
    struct worker *worker = connection->client->worker;
    conn *upstream = connection->upstream;

    if (worker->spare_datagram_buffer)
        free(upstream->rbuf);
    else
        worker->spare_datagram_buffer = upstream->rbuf;
    upstream->rbuf = upstream->rcurr = NULL;
    upstream->rbytes = upstream->rsize = 0;
}

long datagram_exchange(struct connection *connection)
{
    conn *upstream = connection->upstream;

    if (connection->transfer.input_left >= UDP_READ_BUFFER_SIZE)
        return -EMSGSIZE;
    if (unlikely(connection->refusal.bytes_left) && !refusal_send_datagram(connection))
        return MEMCACHED_MORE;
    if (!upstream->rbuf && !take_buffer(connection))
        return -ENOMEM;

    do
        event_fire(&upstream->event, EV_READ);
    while (upstream->state == conn_new_cmd ||
           (upstream->state == conn_read && connection->transfer.input_left > 0));

    if (upstream->state == conn_mwrite && upstream->rbytes == 0)
        datagram_release_buffer(connection);
    budget_charge(connection);
    if (upstream->state == conn_mwrite)
        return MEMCACHED_MORE;
    datagram_release_buffer(connection);
    budget_end_datagram(connection);
    if (unlikely(connection->refusal.bytes_left) && !refusal_send_datagram(connection))
        return MEMCACHED_MORE;
    /* Input is left over only if the budget has just dropped the reply that was before it. */
    return connection->transfer.input_left > 0 ? MEMCACHED_MORE : MEMCACHED_IDLE;
}
