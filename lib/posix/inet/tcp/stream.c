/* A connection's bytes, between the caller and lwIP. */
#include <string.h>

#include "connection.h"
#include "lib/posix/core/extensions.h"
#include "lib/posix/inet/memory.h"

enum {
    /* A buffer holds a piece of memory for each so many of its bytes, however short the writes. */
    BYTES_PER_PIECE = 512,
    SPARE_PIECES = 32,
    REGROWTH = 32, /* a window that was cut gains a byte for so many that are read */
    SHORT_WRITE_BYTES = 1536,
};

static uint32_t queued_bytes(const struct tcp_pcb *pcb)
{
    return TCP_SND_BUF - pcb->snd_buf;
}

static uint32_t room_to_send(const struct tcp_socket *self)
{
    uint32_t limit = self->inet.socket.options.send_buffer, queued = queued_bytes(self->pcb);

    /* Peers that do not read must leave some memory for those that do. */
    if (posix_inet_is_tight())
        limit = MIN(limit, MAX(self->pcb->snd_wnd, 2U * self->pcb->mss));
    if (queued >= limit || self->is_starved ||
        self->pcb->snd_queuelen >= limit / BYTES_PER_PIECE + SPARE_PIECES)
        return 0;
    return limit - queued;
}

/* As on Linux, a third of the buffer must be free. */
bool posix_tcp_is_writable(const struct tcp_socket *self)
{
    return !tcp_is_opening(self) && room_to_send(self) > queued_bytes(self->pcb) / 2;
}

/* SO_RCVLOWAT cannot ask for more than the window lets come. */
static bool is_readable(const struct tcp_socket *self)
{
    return self->unread_bytes >= (uint32_t)self->inet.socket.options.receive_low_water ||
           (self->unread_bytes && self->pcb && self->pcb->rcv_wnd < self->pcb->mss);
}

uint32_t posix_tcp_poll(struct socket *socket)
{
    struct tcp_socket *self = tcp_socket_of(socket);
    uint32_t events = socket->error ? POLLERR : 0;

    if (self->listener)
        return self->listener->ready.first ? POLLIN : 0;
    if (!self->pcb || self->inet.shut == SHUT_BOTH)
        events |= POLLHUP;
    if (self->inet.shut & SHUT_INPUT)
        events |= POLLIN | POLLRDHUP;
    if (is_readable(self))
        events |= POLLIN;
    if (!self->pcb || self->inet.shut & SHUT_OUTPUT || posix_tcp_is_writable(self))
        return events | POLLOUT;
    self->wants_room = !tcp_is_opening(self);
    return events;
}

/* Returns 0 without memory. */
static long write_through(struct tcp_pcb *pcb, struct transfer *from, uint8_t *stage, size_t bytes)
{
    struct transfer before = *from;
    tcpflags_t no_delay = pcb->flags & TF_NODELAY;

    if (posix_take(from, stage, bytes) < 0)
        return -EFAULT;
    /* Then lwIP leaves room for the next write, which it should while data backs up. */
    if (pcb->unsent)
        tcp_nagle_enable(pcb);
    err_t error = tcp_write(pcb, stage, bytes, TCP_WRITE_FLAG_COPY);

    tcp_set_flags(pcb, no_delay);
    if (error != ERR_OK)
        *from = before;
    return error == ERR_OK ? (long)bytes : 0;
}

/* lwIP copies from memory that it can trust, so the caller's bytes pass through the layer's. */
static long queue_output(struct tcp_socket *self, struct transfer *from)
{
    static uint8_t short_stage[SHORT_WRITE_BYTES];
    struct tcp_pcb *pcb = self->pcb;
    bool is_short = from->left <= sizeof short_stage;
    bool may_queue = (is_short && !tcp_has_output(pcb)) || posix_inet_keep_reserve();
    uint8_t *own_stage = may_queue && !is_short ? posix_allocate(MIN(from->left, TCP_MSS)) : NULL;
    size_t step = own_stage ? TCP_MSS : sizeof short_stage;
    long done = 0, status = 0;

    /* Short of memory, a connection still moves a segment at a time. */
    for (size_t room; from->left && (room = room_to_send(self)); done += status) {
        status = !may_queue && tcp_has_output(pcb)
                     ? 0
                     : write_through(pcb, from, own_stage ? own_stage : short_stage,
                                     MIN(MIN(from->left, room), step));
        if (status < 0)
            break;
        self->is_starved = status == 0;
    }
    posix_free(own_stage);
    return done ? done : status;
}

/* Nagle's rule keeps back a short segment behind full ones. */
static void send_full_segments(struct tcp_pcb *pcb)
{
    tcpflags_t no_delay = pcb->flags & TF_NODELAY;

    if (!pcb->unsent || (!pcb->unsent->next && pcb->unsent->len < pcb->mss))
        return;
    tcp_nagle_enable(pcb);
    tcp_output(pcb);
    tcp_set_flags(pcb, no_delay);
}

POSIX_FALLBACK long posix_send_urgently(struct socket *socket, struct message *message)
{
    (void)socket, (void)message;
    return -EOPNOTSUPP;
}

long posix_tcp_send(struct socket *socket, struct message *message)
{
    struct tcp_socket *self = tcp_socket_of(socket);

    if (message->flags & (MSG_OOB | MSG_FASTOPEN))
        return message->flags & MSG_FASTOPEN ? -EOPNOTSUPP : posix_send_urgently(socket, message);
    if (socket->error)
        return posix_take_error(socket);
    if (!self->pcb || self->inet.shut & SHUT_OUTPUT)
        return -EPIPE;
    if (tcp_is_opening(self))
        return -EAGAIN;

    posix_tcp_take(self);
    long status = queue_output(self, &message->data);
    bool is_full = status >= 0 && message->data.left;

    /* It answers what it hears, so the next answer can carry the acknowledgement. */
    if (posix_tcp_now - self->heard_at < 40 * TCP_MILLISECOND)
        self->options.acks_quickly = false;
    if (!is_full && (self->options.is_corked || message->flags & MSG_MORE))
        send_full_segments(self->pcb);
    else
        tcp_output(self->pcb);
    self->wants_room |= is_full && status == 0;
    posix_tcp_put(self);
    posix_inet_flush();
    if (status != 0 || !is_full)
        return status;
    /* The flush may have made room, and its notice has come too early for this caller. */
    return self->pcb && !room_to_send(self) ? -EAGAIN : 0;
}

/* A short segment joins the one before it, so that memory keeps in step with the window. */
static void keep_piece(struct tcp_socket *self, struct pbuf *piece)
{
    struct pbuf *last = self->first ? self->last : NULL;
    uint8_t *end = last ? (uint8_t *)last->payload + last->len : NULL;

    self->unread_bytes += piece->len;
    if (last && piece->len <= (uint8_t *)last + posix_inet_block_bytes(last) - end) {
        memcpy(end, piece->payload, piece->len);
        last->len += piece->len;
        pbuf_free(piece);
    } else if (piece->len == 0) {
        pbuf_free(piece);
    } else {
        *(last ? &last->next : &self->first) = piece;
        self->last = piece;
    }
}

err_t posix_tcp_keep_input(void *socket, struct tcp_pcb *pcb, struct pbuf *chain, err_t error)
{
    struct tcp_socket *self = socket;

    (void)pcb;
    if (!chain) {
        self->has_peers_end = true;
        self->inet.shut |= SHUT_INPUT;
    }
    for (struct pbuf *next; chain; chain = next) {
        next = chain->next;
        chain->next = NULL;
        keep_piece(self, chain);
    }
    return error;
}

static void consume(struct tcp_socket *self, size_t bytes)
{
    self->unread_bytes -= bytes;
    while (self->first && bytes >= self->first->len) {
        struct pbuf *piece = self->first;

        bytes -= piece->len;
        self->first = piece->next;
        posix_inet_free(piece);
    }
    if (self->first) {
        self->first->payload = (uint8_t *)self->first->payload + bytes;
        self->first->len -= bytes;
    }
}

void posix_tcp_drop_input(struct tcp_socket *self)
{
    consume(self, self->unread_bytes);
    self->urgency = 0;
}

void posix_tcp_drop_byte(struct tcp_socket *self)
{
    consume(self, 1);
}

/* As on Linux, the peer hears of it at once only if that doubles a window that is half shut. */
bool posix_tcp_open_window(struct tcp_socket *self)
{
    struct tcp_pcb *pcb = self->pcb;
    uint32_t whole = TCP_WND_MAX(pcb), known = pcb->rcv_ann_right_edge - pcb->rcv_nxt;

    if (self->window_limit >= whole)
        self->window_limit = 0;
    whole = self->window_limit ? self->window_limit : whole;
    if (tcp_is_opening(self) || self->has_peers_end || self->unread_bytes + pcb->rcv_wnd >= whole)
        return false;
    known = (int32_t)known < 0 ? 0 : known;
    pcb->rcv_wnd = whole - self->unread_bytes;
    if (tcp_update_rcv_ann_wnd(pcb) == 0 || 2 * known > whole || pcb->rcv_ann_wnd < 2 * known)
        return false;
    tcp_send_empty_ack(pcb);
    return true;
}

static long say_why_empty(struct tcp_socket *self)
{
    if (self->has_peers_end)
        return 0;
    if (self->inet.socket.error)
        return posix_take_error(&self->inet.socket);
    if (self->inet.shut & SHUT_INPUT)
        return 0;
    return self->pcb ? -EAGAIN : -ENOTCONN;
}

long posix_tcp_receive(struct socket *socket, struct message *message)
{
    struct tcp_socket *self = tcp_socket_of(socket);
    size_t done = 0;
    long status = 0;

    if (self->listener)
        return -ENOTCONN;
    if (message->flags & MSG_OOB)
        return -EINVAL;
    if (message->flags & MSG_ERRQUEUE)
        return -EAGAIN;
    if (!self->first)
        return say_why_empty(self);
    for (const struct pbuf *each = self->first; each && message->data.left; each = each->next) {
        size_t bytes = MIN(each->len, message->data.left);

        status = message->flags & MSG_TRUNC ? posix_skip(&message->data, bytes)
                                            : posix_give(&message->data, each->payload, bytes);
        if (status < 0)
            break;
        done += bytes;
    }
    if (!(message->flags & MSG_PEEK))
        consume(self, done);
    if (self->pcb && !(message->flags & MSG_PEEK)) {
        self->window_limit += self->window_limit ? done / REGROWTH : 0;
        posix_tcp_take(self);
        if (posix_tcp_open_window(self)) {
            posix_tcp_put(self);
            posix_inet_flush();
        }
        posix_tcp_hide();
    }
    return done ? (long)done : status;
}
