/*
 * Joins each TCP connection to a memcached stream. memcached is offered only the room that the
 * peer's window has, and our window opens only by what memcached has taken, so a peer that stops
 * reading holds no buffers and stops only its own requests. Short of memory, connections take
 * turns. So do long replies, when there are too many for each to have segments in flight.
 */
#include <unchecked.h> /* it binds only the ports that the spec gives */

#include "tcp_service.h"

#include <errno.h>
#include <lwip/timeouts.h>
#include <sys/param.h>

#include "admission.h"
#include "closing.h"
#include "exchange.h"
#include "lib/lwip/blocks.h"
#include "lib/lwip/network.h"
#include "lib/lwip/tcp_clock.h"
#include "line.h"
#include "room.h"
#include "window.h"

enum {
    LATER_MILLISECONDS = 20,
    LEAST_RETRANSMISSION_TICKS = 3,
    SEATS = MOST_SHARED_SEGMENTS / LEAST_SHARE,
    OVERDUE_RETRANSMISSIONS = 2,
    PROBE_BYTES = 1, /* lwIP asks whether a window has opened only if it has something to send */
    MOST_BACKLOG_PACKETS = 64,
};

enum wait {
    NO_LINE,
    FOR_ROOM,
    FOR_SEAT,
    FOR_BACKEND,
    LINES
};

struct session {
    struct place place; /* first, so that a place in a line is its session */
    struct tcp_pcb *socket;
    uint64_t connection;
    struct pbuf *backlog; /* input that memcached has not taken */
    uint8_t line;         /* enum wait */
    bool output_waits;
    bool has_seat;      /* it may go on with a long reply, until the next acknowledgement */
    bool is_sender;     /* as room_count_senders was told */
    bool handed_back;   /* and the window is still closed */
    bool peer_finished; /* and memcached has not been told yet */
};

_Static_assert(sizeof(struct session) <= SESSION_BYTES, "room.c counts on its shelf");

static struct place lines[LINES] = {
    [FOR_ROOM] = EMPTY_LINE(lines[FOR_ROOM]),
    [FOR_SEAT] = EMPTY_LINE(lines[FOR_SEAT]),
    [FOR_BACKEND] = EMPTY_LINE(lines[FOR_BACKEND]),
};
static struct session *has_turn;
static unsigned seats_taken;
static bool timer_set, backend_is_full;

static void on_timer(void *unused);

static void set_timer(void)
{
    if (!timer_set)
        sys_timeout(LATER_MILLISECONDS, on_timer, NULL);
    timer_set = true;
}

/* One that is in that line already keeps its place. */
static void wait_in(struct session *session, enum wait line)
{
    if (session->line == line)
        return;
    if (session->line != NO_LINE)
        line_leave(&session->place);
    session->line = line;
    if (line == NO_LINE)
        return;
    line_join(&lines[line], &session->place);
    set_timer();
}

static void count_as_sender(struct session *session, bool is_sender)
{
    if (session->is_sender != is_sender)
        room_count_senders(is_sender ? 1 : -1);
    session->is_sender = is_sender;
}

static void take_seat(struct session *session)
{
    session->has_seat = true;
    seats_taken++;
}

static void leave_seat(struct session *session)
{
    seats_taken -= session->has_seat;
    session->has_seat = false;
}

static void free_session(struct session *session)
{
    leave_seat(session);
    wait_in(session, NO_LINE);
    count_as_sender(session, false);
    backend_close(session->connection);
    if (session->backlog)
        pbuf_free(session->backlog);
    lwip_port_free(session);
}

static struct tcp_pcb *detach(struct session *session)
{
    struct tcp_pcb *socket = session->socket;

    tcp_arg(socket, NULL);
    tcp_err(socket, NULL);
    tcp_recv(socket, NULL);
    tcp_sent(socket, NULL);
    free_session(session);
    return socket;
}

/* What tcp_write is sure to accept. If that is nothing until its turn, it sets `line`. */
static uint32_t send_room(struct session *session, enum wait *line)
{
    const struct tcp_pcb *socket = session->socket;
    uint32_t bytes = window_open_bytes(socket, room_share);

    if (bytes == 0)
        return tcp_sndqueuelen(socket) == 0 ? PROBE_BYTES : 0;

    /* A reply's first segments need no seat, so a short one waits for no long ones. */
    if (session->output_waits && !session->has_seat) {
        if (seats_taken == SEATS || !line_is_empty(&lines[FOR_SEAT])) {
            *line = FOR_SEAT;
            return 0;
        }
        take_seat(session);
    }

    bool is_next = line_is_empty(&lines[FOR_ROOM]) || session == has_turn;
    uint32_t segments = is_next ? room_for_segments() : 0;
    if (segments < LEAST_SHARE) {
        *line = FOR_ROOM;
        return 0;
    }
    return MIN(bytes, MIN(segments, exchange_most_room / TCP_MSS) * window_segment_bytes(socket));
}

static bool queue_reply(struct tcp_pcb *socket, struct reply reply)
{
    /* The probe of a closed window comes out of the connection's own room. */
    if (socket->snd_wnd > 0)
        lwip_port_stock = lwip_output_stock;
    err_t error = tcp_write(socket, reply.bytes, (u16_t)reply.length, TCP_WRITE_FLAG_COPY);
    lwip_port_stock = lwip_general_stock;
    return error == ERR_OK;
}

static struct reply offer_backlog(struct session *session, uint32_t room)
{
    struct pbuf *backlog = session->backlog;
    uint32_t length = backlog ? MIN(backlog->tot_len, exchange_buffer_bytes - room) : 0;

    if (backlog)
        pbuf_copy_partial(backlog, exchange_buffer, (u16_t)length, 0);
    if (session->peer_finished && length == 0) {
        session->peer_finished = false;
        backend_finish(session->connection);
    }
    struct reply reply = exchange(session->connection, length, room);
    if (reply.status >= 0 && reply.consumed > 0) {
        session->backlog = pbuf_free_header(backlog, (u16_t)reply.consumed);
        if (!session->handed_back)
            tcp_recved(session->socket, (u16_t)reply.consumed);
    }
    return reply;
}

/* The peer keeps the input that has just come, if we have no room for it. */
static void limit_backlog(struct session *session, uint32_t arrived_bytes)
{
    struct pbuf *backlog = session->backlog;
    uint32_t bytes = MIN(arrived_bytes, backlog->tot_len);

    if (lwip_port_may_keep_input() && pbuf_clen(backlog) <= MOST_BACKLOG_PACKETS)
        return;
    if (bytes == backlog->tot_len) {
        pbuf_free(backlog);
        session->backlog = NULL;
    } else {
        pbuf_realloc(backlog, (u16_t)(backlog->tot_len - bytes));
    }
    window_hand_back(session->socket, bytes);
    session->handed_back = true;
}

/* Moves bytes both ways until one side must wait. The backlog's last `arrived_bytes` are new. */
static err_t pump(struct session *session, uint32_t arrived_bytes)
{
    struct tcp_pcb *socket = session->socket;
    enum wait line = NO_LINE;
    long status = MEMCACHED_MORE;
    uint32_t room;

    /* Even without room, memcached takes input until it has something to say. */
    while ((room = send_room(session, &line)) > 0 || !session->output_waits) {
        struct reply reply = offer_backlog(session, room);

        status = reply.status;
        if (status < 0 || !queue_reply(socket, reply))
            return closing_reset(detach(session));
        session->output_waits = status == MEMCACHED_MORE;
        bool has_more_input = session->backlog || session->peer_finished;
        if (!session->output_waits && !(status == MEMCACHED_IDLE && has_more_input))
            break;
    }

    if (status == MEMCACHED_ENDED)
        return closing_hang_up(detach(session));
    if (session->backlog && arrived_bytes > 0)
        limit_backlog(session, arrived_bytes);
    if (status == MEMCACHED_IDLE) {
        line = NO_LINE;
        if (session->handed_back)
            window_reopen(socket);
        session->handed_back = false;
    } else if (status != MEMCACHED_MORE) {
        line = FOR_BACKEND;
        backend_is_full |= status == BACKEND_IS_FULL;
    }
    wait_in(session, line);
    count_as_sender(session, session->output_waits && socket->snd_wnd > 0);
    return ERR_OK;
}

/* From outside lwIP's callbacks. */
static void resume(struct session *session)
{
    struct tcp_pcb *socket = session->socket;

    wait_in(session, NO_LINE);
    if (pump(session, 0) == ERR_OK)
        tcp_output(socket);
}

void tcp_service_give_turns(void)
{
    while (!line_is_empty(&lines[FOR_ROOM]) && room_for_segments() >= LEAST_SHARE) {
        has_turn = (struct session *)lines[FOR_ROOM].next;
        resume(has_turn);
        has_turn = NULL;
    }
    while (!line_is_empty(&lines[FOR_SEAT]) && seats_taken < SEATS) {
        struct session *next = (struct session *)lines[FOR_SEAT].next;

        take_seat(next);
        resume(next);
    }
}

/* Those from whom no acknowledgement is to be expected soon make way. */
static void free_idle_seats(void)
{
    for (struct tcp_pcb *each = tcp_active_pcbs; each; each = each->next) {
        struct session *session = each->callback_arg;

        if (session && session->line != FOR_ROOM &&
            (!each->unacked || each->nrtx >= OVERDUE_RETRANSMISSIONS))
            leave_seat(session);
    }
}

static void on_timer(void *unused)
{
    struct place end;

    (void)unused;
    timer_set = false;
    if (backend_is_full || !line_is_empty(&lines[FOR_ROOM]))
        lwip_port_reset_stalled(backend_is_full ? 0 : PROBE_BYTES);
    backend_is_full = false;
    if (!line_is_empty(&lines[FOR_SEAT]))
        free_idle_seats();

    line_join(&lines[FOR_BACKEND], &end);
    while (lines[FOR_BACKEND].next != &end)
        resume((struct session *)lines[FOR_BACKEND].next);
    line_leave(&end);
    if (!line_is_empty(&lines[FOR_ROOM]) || !line_is_empty(&lines[FOR_SEAT]))
        set_timer();
}

static err_t on_received(void *argument, struct tcp_pcb *socket, struct pbuf *bytes, err_t error)
{
    struct session *session = argument;

    (void)error;
    if (!bytes && session->handed_back) {
        window_hand_back(socket, 0); /* the FIN went back too, yet lwIP has made room for it */
        return ERR_OK;
    }
    if (!bytes) {
        session->peer_finished = true;
        return pump(session, 0);
    }
    /*
     * If no reply carries the acknowledgement, send it bare: a peer that uses Nagle's algorithm
     * would hold back its next request for all of lwIP's 250 ms delay.
     */
    if (bytes->flags & PBUF_FLAG_PUSH)
        tcp_set_flags(socket, TF_ACK_NOW);

    uint32_t length = bytes->tot_len;
    if (session->backlog)
        pbuf_cat(session->backlog, bytes);
    else
        session->backlog = bytes;
    return pump(session, length);
}

static err_t on_acknowledged(void *argument, struct tcp_pcb *socket, u16_t length)
{
    struct session *session = argument;

    (void)socket;
    (void)length;
    if (session->has_seat && session->line != FOR_ROOM)
        leave_seat(session);
    return session->output_waits ? pump(session, 0) : ERR_OK;
}

/* lwIP has freed the socket already. */
static void on_error(void *argument, err_t error)
{
    (void)error;
    free_session(argument);
}

static bool on_unusual_segment(struct tcp_pcb *socket, const struct tcp_hdr *header,
                               uint16_t data_bytes)
{
    struct session *session = socket->callback_arg;

    if (socket->state == LISTEN)
        return admission_takes_segment((struct tcp_pcb_listen *)socket, header, data_bytes);
    if (!session)
        return false;
    window_note_segment(socket, header);
    /* lwIP has no callback for a window that opens. */
    if (session->output_waits && socket->snd_wnd == 0 && header->wnd > 0)
        wait_in(session, FOR_ROOM);
    return false;
}

static err_t on_accepted(void *unused, struct tcp_pcb *socket, err_t error)
{
    uint64_t connection;

    (void)unused;
    if (error != ERR_OK)
        return error;

    long status = backend_open(MEMCACHED_STREAM, &connection);
    if (status == -EMFILE || status == -ENFILE || status == -ENOMEM) {
        tcp_write(socket, ADMISSION_REFUSAL, sizeof ADMISSION_REFUSAL - 1, 0);
        return closing_hang_up(socket);
    }
    if (status < 0)
        return closing_reset(socket);

    struct session *session = lwip_port_allocate(SESSION_BYTES);
    if (!session) {
        backend_close(connection);
        return closing_reset(socket);
    }
    *session = (struct session){.socket = socket, .connection = connection};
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
    lwip_tcp_keepalives_are_lazy = true;
    lwip_segment_watcher = on_unusual_segment;
    return socket != NULL;
}
