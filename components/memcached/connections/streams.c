#include "streams.h"

#include <errno.h>
#include <interfaces/memcached.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "budget.h"
#include "outbox.h"

/* Parsing happens in memcached's own buffer, where the caller cannot change the bytes. */
ssize_t stream_read(conn *upstream, void *buffer, size_t size)
{
    struct connection *connection = &connections[upstream->sfd];
    struct transfer *transfer = &connection->transfer;

    if (connection->finished || size == 0)
        return 0;
    bool is_for_commands = upstream->state == conn_read;
    /* memcached would enlarge a long line's buffer once it is full. gets.c asks the budget. */
    if (unlikely(upstream->rbuf_malloced) && is_for_commands)
        size--;
    size = MIN(size, transfer->input_left);
    memcpy(buffer, transfer->input, size);
    bool asks_budget = is_for_commands && upstream->rbytes == 0;
    if (transfer->input_left == 0 ||
        (asks_budget && !(size = budget_admitted(connection, buffer, size)))) {
        errno = EAGAIN;
        return -1;
    }
    transfer->input += size;
    transfer->input_left -= size;
    return (ssize_t)size;
}

ssize_t stream_send(conn *upstream, struct msghdr *message, int flags)
{
    struct transfer *transfer = &connections[upstream->sfd].transfer;
    size_t room = transfer->room_left;

    (void)flags;
    if (room == 0) {
        errno = EAGAIN;
        return -1;
    }
    const struct iovec *end = message->msg_iov + message->msg_iovlen;
    char *next = transfer->output;
    for (const struct iovec *part = message->msg_iov; part < end; part++) {
        size_t size = MIN(part->iov_len, room);

        next = (char *)memcpy(next, part->iov_base, size) + size;
        room -= size;
    }
    ssize_t sent = next - transfer->output;
    transfer->output = next;
    transfer->room_left = room;
    return sent;
}

/* memcached also stops to give other connections a turn, and after each read. */
static bool can_go_on(const struct connection *connection)
{
    enum conn_states state = connection->upstream->state;

    return state == conn_new_cmd ||
           (state == conn_read && (connection->transfer.input_left > 0 || connection->finished) &&
            !connection->waits);
}

static bool is_amid_value(const conn *upstream)
{
    return upstream->state == conn_nread || upstream->state == conn_swallow;
}

/* A connection that waits for room, or for more of a value, has no use for its input buffer. */
static void release_empty_buffer(conn *upstream)
{
    if (!upstream->rbuf || upstream->rbytes > 0)
        return;
    if (upstream->rbuf_malloced)
        free(upstream->rbuf);
    else
        do_cache_free(upstream->thread->rbuf_cache, upstream->rbuf);
    upstream->rbuf_malloced = false;
    upstream->rbuf = upstream->rcurr = NULL;
    upstream->rsize = 0;
}

/* memcached expects one while it reads a value, to skip the value into if memory runs out. */
static void restore_buffer(conn *upstream)
{
    upstream->rbuf = upstream->rcurr = do_cache_alloc(upstream->thread->rbuf_cache);
    if (upstream->rbuf)
        upstream->rsize = READ_BUFFER_SIZE;
    else
        conn_set_state(upstream, conn_closing);
}

/* Asks again for the memory that the connection waits for. False if it still must. */
static __attribute__((noinline)) bool resume(struct connection *connection)
{
    conn *upstream = connection->upstream;

    budget_count_wait(connection);
    if (upstream->rbytes > 0) {
        conn_set_state(upstream, conn_parse_cmd);
        return true;
    }
    connection->has_turn = budget_admits_waiter(connection);
    return connection->has_turn;
}

/* A connection waits only when all of its earlier replies have left. */
static __attribute__((cold, noinline)) long wait_or_refuse(struct connection *connection)
{
    refusal_note_request(connection);
    if (!budget_is_overdue(connection))
        return MEMCACHED_LATER;
    refusal_start(connection);
    return refusal_send(connection);
}

long stream_exchange(struct connection *connection)
{
    conn *upstream = connection->upstream;

    if (connection->lent) {
        if (!outbox_collect(connection))
            return MEMCACHED_MORE;
        if (!connection->ended && !upstream->event.added)
            return MEMCACHED_LATER;
        connection->lent = false;
    }
    if (unlikely(connection->ended))
        return refusal_send(connection);

    if (unlikely(connection->waits) && !resume(connection))
        return wait_or_refuse(connection);
    if (is_amid_value(upstream) && !upstream->rbuf)
        restore_buffer(upstream);
    do
        event_fire(&upstream->event, EV_READ);
    while (upstream->event.added && can_go_on(connection));

    /* memcached deletes a connection's event to close it, or to lend it to a background thread. */
    if (!connection->ended && !upstream->event.added) {
        /* Its empty reply goes now, since only a call has the stock of reply buffers at hand. */
        conn_release_items(upstream);
        connection->replies = 0;
        connection->lent = true;
        return MEMCACHED_LATER;
    }
    if (upstream->state == conn_mwrite || is_amid_value(upstream))
        release_empty_buffer(upstream);
    budget_charge(connection);
    if (connection->ended)
        return MEMCACHED_ENDED;
    if (unlikely(connection->waits))
        return wait_or_refuse(connection);
    return upstream->state == conn_mwrite ? MEMCACHED_MORE : MEMCACHED_IDLE;
}
