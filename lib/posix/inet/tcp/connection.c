/* The life of a connection: what follows each use of lwIP, and how it ends. */
#include "connection.h"

#include "tcp.h"

/* At the end of the component: how long its peers may take nothing, and how long in all. */
#define DRAIN_PATIENCE (10 * TCP_SECOND)
#define LONGEST_DRAIN (60 * TCP_SECOND)

static struct list leaving; /* closed, with something that the peer has yet to acknowledge */
static struct list drainers;
static uint64_t leaving_progress_at;

static void note_end(void *socket, err_t cause)
{
    struct tcp_socket *self = socket;

    if (cause == ERR_RST)
        self->last_error = self->pcb->state == SYN_SENT     ? ECONNREFUSED
                           : self->pcb->state == CLOSE_WAIT ? EPIPE
                                                            : ECONNRESET;
    self->pcb = NULL;
}

void posix_tcp_adopt(struct tcp_socket *self, struct tcp_pcb *pcb)
{
    self->pcb = pcb;
    self->acknowledged = pcb->lastack;
    self->heard_at = posix_tcp_now;
    self->backoff = self->unanswered = self->soft_error = self->last_error = 0;
    self->is_waiting = false;
    pcb->callback_arg = self;
    pcb->recv = posix_tcp_keep_input;
    pcb->errf = note_end;
    if (self->options.has_no_delay)
        tcp_nagle_disable(pcb);
    posix_port_connect(&self->inet.endpoint);
}

void posix_tcp_abort(struct tcp_socket *self, int error, bool tells_peer)
{
    struct tcp_pcb *pcb = self->pcb;

    self->last_error = error;
    tcp_clear_flags(pcb, TF_ACK_DELAY);
    tcp_abandon(pcb, tells_peer && pcb->state != SYN_SENT);
    self->pcb = NULL;
}

void posix_tcp_announce(struct tcp_socket *self)
{
    uint32_t events = posix_tcp_poll(&self->inet.socket);

    if (events)
        posix_notify(&self->inet.socket.description, events);
}

static void stop_leaving(struct tcp_socket *self)
{
    if (self->in_queue.list != &leaving)
        return;
    list_remove(&self->in_queue);
    if (!leaving.first)
        posix_wake_all(&drainers);
}

static void destroy(struct tcp_socket *self)
{
    if (self->parent)
        posix_tcp_leave_parent(self);
    posix_tcp_drop_input(self);
    posix_port_leave(&self->inet.endpoint);
    posix_free(self);
}

/* One that ends while it waits to be accepted is accepted all the same. */
static bool finish(struct tcp_socket *self)
{
    posix_tcp_hide();
    posix_tcp_unwatch(self);
    stop_leaving(self);
    posix_port_disconnect(&self->inet.endpoint);
    if (self->is_orphan || (self->parent && self->phase != TCP_CONNECTED)) {
        destroy(self);
        return false;
    }
    if (!self->inet.keeps_port)
        posix_port_leave(&self->inet.endpoint);
    self->inet.shut = SHUT_BOTH;
    self->is_starved = false;
    if (self->last_error)
        self->inet.socket.error = self->last_error;
    posix_tcp_announce(self);
    return true;
}

static uint32_t start_of(const struct tcp_seg *segment)
{
    return lwip_ntohl(segment->tcphdr->seqno);
}

/*
 * A repeat that could not go at once is left among the unsent segments. There lwIP would add new
 * bytes to it, or put it behind the later ones and never come to it.
 */
static void take_back_repeat(struct tcp_pcb *pcb)
{
    struct tcp_seg *repeat = pcb->unsent;

    if (TCP_SEQ_LT(start_of(repeat), start_of(pcb->unacked))) {
        pcb->unsent = repeat->next;
        repeat->next = pcb->unacked;
        pcb->unacked = repeat;
    }
}

/* lwIP would wait for its timer before it cut a segment to fit the peer's window. */
static void fill_window(struct tcp_pcb *pcb)
{
    struct tcp_seg *next = pcb->unsent;
    uint32_t fitting = pcb->lastack + pcb->snd_wnd - start_of(next);

    if (pcb->snd_wnd == 0 || next->len <= fitting || tcp_split_unsent_seg(pcb, fitting) != ERR_OK)
        return;
    TCPH_UNSET_FLAG(next->tcphdr, TCP_FIN); /* lwIP leaves it on both parts */
    tcp_output(pcb);
}

static void note_progress(struct tcp_socket *self, struct tcp_pcb *pcb)
{
    bool has_advanced = pcb->lastack != self->acknowledged;

    if (has_advanced || !self->is_waiting) {
        self->acknowledged = pcb->lastack;
        self->progress_at = self->waits_since = posix_tcp_now;
        self->backoff = 0;
    }
    if (has_advanced && self->in_queue.list == &leaving)
        leaving_progress_at = posix_tcp_now;
    /* lwIP clears it to start the wait anew. */
    if (pcb->rtime == 0) {
        pcb->rtime = 1;
        self->waits_since = posix_tcp_now;
    }
    self->is_waiting = tcp_has_output(pcb);
    self->is_starved &= self->is_waiting;
}

bool posix_tcp_put(struct tcp_socket *self)
{
    struct tcp_pcb *pcb = self->pcb;
    struct socket *socket = &self->inet.socket;

    if (pcb && pcb->state == TIME_WAIT) {
        posix_port_disconnect(&self->inet.endpoint);
        posix_tcp_enter_time_wait(self);
        posix_tcp_abort(self, 0, false);
    }
    if (!self->pcb)
        return finish(self);
    if (pcb->unsent)
        (pcb->unacked ? take_back_repeat : fill_window)(pcb);
    posix_tcp_hide();
    if (self->is_waiting || tcp_has_output(pcb))
        note_progress(self, pcb);

    bool is_sending = self->is_waiting || pcb->flags & TF_CLOSEPEND;
    if (is_sending || pcb->flags & TF_ACK_DELAY || self->is_starved || self->is_orphan)
        posix_tcp_watch(self);
    else if (!socket->options.keeps_alive)
        posix_tcp_unwatch(self);
    if (!is_sending)
        stop_leaving(self);
    if ((self->wants_room && posix_tcp_is_writable(self)) ||
        (socket->options.lingers && !is_sending && socket->description.descriptors == 0)) {
        self->wants_room = false;
        posix_notify(&socket->description, POLLOUT);
    }
    return true;
}

void posix_tcp_end_output(struct tcp_socket *self)
{
    tcp_clear_flags(self->pcb, TF_CLOSEPEND);
    tcp_shutdown(self->pcb, false, true);
}

void posix_tcp_push(struct tcp_socket *self)
{
    if (self->pcb->unsent)
        tcp_set_flags(self->pcb, TF_NAGLEMEMERR);
    tcp_output(self->pcb);
}

void posix_tcp_orphan(struct tcp_socket *self, bool resets)
{
    if (self->parent)
        posix_tcp_leave_parent(self);
    self->is_orphan = true;
    self->inet.shut = SHUT_BOTH;
    posix_tcp_take(self);
    if (self->pcb && (resets || tcp_is_opening(self))) {
        posix_tcp_abort(self, 0, true);
    } else if (self->pcb) {
        self->heard_at = posix_tcp_now;
        list_append(&leaving, &self->in_queue);
        posix_tcp_end_output(self);
    }
    posix_tcp_put(self);
}

/* A thread that still waits on a socket keeps it from being closed. */
static void see_off(struct endpoint *endpoint)
{
    struct tcp_socket *self = endpoint->is_time_wait ? NULL : tcp_socket_at(endpoint);

    if (!self || self->is_orphan || self->is_local || self->parent || tcp_is_opening(self))
        return;
    posix_tcp_take(self);
    list_append(&leaving, &self->in_queue);
    posix_tcp_end_output(self);
    posix_tcp_put(self);
}

void posix_tcp_drain(void)
{
    posix_port_visit_connections(see_off);
    posix_inet_flush();

    uint64_t end = (leaving_progress_at = posix_now()) + LONGEST_DRAIN;

    for (uint64_t deadline;
         leaving.first &&
         posix_now() < (deadline = MIN(end, leaving_progress_at + DRAIN_PATIENCE));)
        posix_wait_in(&drainers, deadline);
}
