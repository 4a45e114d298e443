/*
 * Joins each TCP connection to a memcached stream. memcached is offered only the room that TCP's
 * send buffer has, and TCP's window opens only by what memcached has taken, so a peer that stops
 * reading stops its own requests and nobody else's.
 */
#include "tcp_service.h"

#include <errno.h>
#include <lwip/tcp.h>
#include <lwip/timeouts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "exchange.h"

enum {
    LATER_MILLISECONDS = 20,
    LEAST_RETRANSMISSION_TICKS = 3,
};

_Static_assert(TCP_WND + EXCHANGE_MAX_ROOM <= TENANT_BUFFER_BYTES,
               "a full window must fit in one exchange");

struct session {
    struct tcp_pcb *socket;
    uint64_t connection;
    char *backlog; /* TCP_WND bytes, there only while memcached has not taken all input */
    uint32_t backlog_length;
    bool output_waits;
    bool peer_finished; /* and memcached has not been told yet */
    bool timer_set;
};

static void on_timer(void *argument);

static void free_session(struct session *session)
{
    if (session->timer_set)
        sys_untimeout(on_timer, session);
    backend_close(session->connection);
    free(session->backlog);
    free(session);
}

static struct tcp_pcb *detach(struct session *session)
{
    struct tcp_pcb *socket = session->socket;

    tcp_err(socket, NULL);
    tcp_recv(socket, NULL);
    tcp_sent(socket, NULL);
    free_session(session);
    return socket;
}

/* These two return what lwIP's callbacks must. */
static err_t reset(struct tcp_pcb *socket)
{
    tcp_abort(socket);
    return ERR_ABRT;
}

static err_t hang_up(struct tcp_pcb *socket)
{
    /* With input unaccounted for, lwIP would reset the connection and drop the last replies. */
    tcp_recved(socket, TCP_WND);
    return tcp_close(socket) == ERR_OK ? ERR_OK : reset(socket);
}

/* What tcp_write is sure to accept, in whole segments so that a long reply goes in full ones. */
static uint32_t send_room(const struct tcp_pcb *socket)
{
    uint32_t segment = MAX(MIN(socket->mss, socket->snd_wnd_max / 2), 1);
    uint32_t by_bytes = MIN(tcp_sndbuf(socket), EXCHANGE_MAX_ROOM) / segment;
    uint32_t by_queue = TCP_SND_QUEUELEN - MIN(tcp_sndqueuelen(socket) + 2, TCP_SND_QUEUELEN);
    return MIN(by_bytes, by_queue) * segment;
}

static bool keep_backlog(struct session *session, const char *bytes, uint32_t length)
{
    session->backlog_length = length;
    if (length == 0) {
        if (session->backlog)
            free(session->backlog);
        session->backlog = NULL;
        return true;
    }
    if (!session->backlog)
        session->backlog = malloc((size_t)TCP_WND);
    return session->backlog && memcpy(session->backlog, bytes, length);
}

/* Moves bytes both ways until one side must wait. `arrived` is new input, or NULL. */
static err_t pump(struct session *session, const struct pbuf *arrived)
{
    struct tcp_pcb *socket = session->socket;
    char *input = exchange_buffer;
    uint32_t length = session->backlog_length;
    struct reply reply = {.status = MEMCACHED_MORE};
    uint32_t room;

    if (length > 0)
        memcpy(input, session->backlog, length);
    if (arrived)
        length += pbuf_copy_partial(arrived, input + length, (u16_t)(TCP_WND - length), 0);

    while (reply.status == MEMCACHED_MORE && (room = send_room(socket)) > 0) {
        if (session->peer_finished && length == 0) {
            session->peer_finished = false;
            backend_finish(session->connection);
        }
        reply = exchange(session->connection, length, room);
        if (reply.status < 0 ||
            tcp_write(socket, reply.bytes, (u16_t)reply.length, TCP_WRITE_FLAG_COPY) != ERR_OK)
            return reset(detach(session));

        if (reply.consumed > 0) {
            tcp_recved(socket, (u16_t)reply.consumed);
            length -= reply.consumed;
            if (length > 0)
                memmove(input, input + reply.consumed, length);
        }
        if (reply.status == MEMCACHED_IDLE && session->peer_finished)
            reply.status = MEMCACHED_MORE;
    }

    if (reply.status == MEMCACHED_ENDED)
        return hang_up(detach(session));
    if (!keep_backlog(session, input, length))
        return reset(detach(session));
    session->output_waits = reply.status == MEMCACHED_MORE;
    if (reply.status == MEMCACHED_LATER && !session->timer_set) {
        session->timer_set = true;
        sys_timeout(LATER_MILLISECONDS, on_timer, session);
    }
    return ERR_OK;
}

static void on_timer(void *argument)
{
    struct session *session = argument;
    struct tcp_pcb *socket = session->socket;

    session->timer_set = false;
    if (pump(session, NULL) == ERR_OK)
        tcp_output(socket);
}

static err_t on_received(void *argument, struct tcp_pcb *socket, struct pbuf *bytes, err_t error)
{
    struct session *session = argument;

    (void)error;
    if (!bytes) {
        session->peer_finished = true;
        return pump(session, NULL);
    }
    /*
     * If no reply carries the acknowledgement, send it bare: a peer that uses Nagle's algorithm
     * would hold back its next request for all of lwIP's 250 ms delay.
     */
    if (bytes->flags & PBUF_FLAG_PUSH)
        tcp_set_flags(socket, TF_ACK_NOW);
    err_t outcome = pump(session, bytes);
    pbuf_free(bytes);
    return outcome;
}

static err_t on_acknowledged(void *argument, struct tcp_pcb *socket, u16_t length)
{
    struct session *session = argument;

    (void)socket;
    (void)length;
    return session->output_waits ? pump(session, NULL) : ERR_OK;
}

/* lwIP has freed the socket already. */
static void on_error(void *argument, err_t error)
{
    (void)error;
    free_session(argument);
}

static err_t on_accepted(void *unused, struct tcp_pcb *socket, err_t error)
{
    static const char refusal[] = "ERROR Too many open connections\r\n";

    (void)unused;
    if (error != ERR_OK)
        return error;

    struct session *session = calloc(1, sizeof *session);
    if (!session)
        return reset(socket);
    long status = backend_open(MEMCACHED_STREAM, &session->connection);
    if (status < 0) {
        free(session);
        if (status != -EMFILE && status != -ENFILE)
            return reset(socket);
        tcp_write(socket, refusal, sizeof refusal - 1, 0);
        return hang_up(socket);
    }
    session->socket = socket;
    /* lwIP starts from 3 s, and needs a dozen replies to come down. The handshake's time is added.
     */
    socket->rto = socket->sv = LEAST_RETRANSMISSION_TICKS;
    tcp_nagle_disable(socket);
    ip_set_option(socket, SOF_KEEPALIVE);
    tcp_arg(socket, session);
    tcp_recv(socket, on_received);
    tcp_sent(socket, on_acknowledged);
    tcp_err(socket, on_error);
    return ERR_OK;
}

bool tcp_service_listen(uint16_t port)
{
    struct tcp_pcb *socket = tcp_new();

    if (!socket || tcp_bind(socket, IP4_ADDR_ANY, port) != ERR_OK)
        return false;
    socket = tcp_listen(socket);
    if (socket)
        tcp_accept(socket, on_accepted);
    return socket != NULL;
}
