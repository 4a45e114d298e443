/* A segment's way to lwIP, past the cases that lwIP by itself would handle badly. */
#include "lib/posix/inet/ip/input.h"

#include <string.h>

#include "connection.h"
#include "lib/posix/core/extensions.h"
#include "lib/posix/inet/memory.h"

enum {
    INITIAL_SEGMENTS = 10, /* RFC 6928 */
    STRAY_TICKS = 10,
};

struct segment {
    struct tcp_hdr *header;
    struct packet *owner; /* or NULL */
    uint32_t sequence, acknowledged;
    uint16_t header_bytes, data_bytes;
    uint8_t flags;
};

static void cut(struct segment *segment, uint32_t data_bytes)
{
    segment->data_bytes = data_bytes;
    segment->flags &= ~TCP_FIN;
    TCPH_UNSET_FLAG(segment->header, TCP_FIN);
}

/* lwIP frees what it is given, so this has a reference to spare. */
static struct pbuf borrow(const struct segment *segment)
{
    return (struct pbuf){.payload = segment->header,
                         .tot_len = segment->header_bytes,
                         .len = segment->header_bytes,
                         .type_internal = (u8_t)PBUF_REF,
                         .ref = 2};
}

/*
 * The peer would take its data for lost and back off, so the window shuts until the program reads.
 * It opens to half of what there was memory for, and grows again slowly.
 */
static void shut_window(struct tcp_socket *self, struct tcp_pcb *pcb)
{
    self->window_limit = MAX(self->unread_bytes / 2, 2U * pcb->mss);
    pcb->rcv_wnd = pcb->rcv_ann_wnd = 0;
    pcb->snd_wl1 = pcb->rcv_nxt - 1; /* or lwIP would ignore the peer's window as it goes back */
    tcp_set_flags(pcb, TF_ACK_NOW);
}

/* A packet that lwIP may keep. Without one only the header counts, which is what frees memory. */
static struct packet *keep(struct tcp_socket *self, struct segment *segment)
{
    struct tcp_pcb *pcb = self->pcb;
    size_t length = segment->header_bytes + segment->data_bytes;
    bool is_next = TCP_SEQ_LEQ(segment->sequence, pcb->rcv_nxt);
    bool would_wait = !is_next || (segment->data_bytes && self->unread_bytes);
    bool is_affordable = !would_wait || posix_inet_keep_reserve();
    struct packet *packet = segment->owner;

    if (packet && is_affordable)
        return packet;
    if (!packet && (packet = posix_tcp_new_packet(length, !would_wait))) {
        segment->header = memcpy(packet->bytes, segment->header, length);
        return packet;
    }
    cut(segment, 0);
    if (is_next)
        tcp_free_ooseq(pcb);
    if (is_next && self->unread_bytes)
        shut_window(self, pcb);
    return NULL;
}

static void give_to_lwip(struct tcp_socket *self, struct segment *segment)
{
    struct tcp_pcb *pcb = self->pcb;
    size_t length = segment->header_bytes + segment->data_bytes;
    struct packet *packet =
        segment->data_bytes || segment->flags & TCP_FIN ? keep(self, segment) : NULL;

    ip_data.current_iphdr_src = pcb->remote_ip;
    ip_data.current_iphdr_dest = pcb->local_ip;
    if (packet) {
        segment->owner = NULL;
        packet->buffer.pbuf.payload = segment->header;
        packet->buffer.pbuf.len = packet->buffer.pbuf.tot_len = length;
        tcp_input(&packet->buffer.pbuf, ip_data.current_netif);
    } else {
        struct pbuf header = borrow(segment);

        tcp_input(&header, ip_data.current_netif);
    }
}

/*
 * lwIP would believe the acknowledgement and the window of any segment, and would answer each that
 * does not fit, for ever if its peer does the same. Keepalives are such strays too.
 */
static bool fits(struct tcp_socket *self, const struct segment *segment)
{
    struct tcp_pcb *pcb = self->pcb;

    if (TCP_SEQ_GEQ(segment->sequence + segment->data_bytes, pcb->rcv_nxt) &&
        TCP_SEQ_LEQ(segment->sequence, pcb->rcv_nxt + MAX(pcb->rcv_wnd, TCP_WND)) &&
        (TCP_SEQ_LEQ(segment->acknowledged, pcb->snd_nxt) || pcb->state == SYN_RCVD))
        return true;
    if (segment->data_bytes || segment->flags & TCP_FIN ||
        tcp_ticks - self->stray_tick >= STRAY_TICKS) {
        self->stray_tick = tcp_ticks;
        tcp_send_empty_ack(pcb);
    }
    return false;
}

/*
 * lwIP would keep an early segment that reaches beyond its window, and takes neither an end nor an
 * acknowledgement at the window's very edge. Returns by how much the window is widened for now.
 */
static uint32_t fit_to_window(struct tcp_pcb *pcb, struct segment *segment)
{
    uint32_t room = pcb->rcv_nxt + pcb->rcv_wnd - segment->sequence;

    if ((int32_t)room < 0) { /* the window has shrunk */
        tcp_set_flags(pcb, segment->data_bytes ? TF_ACK_NOW : 0);
        cut(segment, 0);
        segment->sequence += room;
        segment->header->seqno = lwip_htonl(segment->sequence);
        room = 0;
    }
    if (segment->data_bytes < room)
        return 0;
    if (segment->data_bytes > room) {
        cut(segment, room);
        tcp_set_flags(pcb, TF_ACK_NOW);
    }
    if (segment->flags & TCP_FIN && TCP_SEQ_LEQ(segment->sequence, pcb->rcv_nxt)) {
        pcb->rcv_wnd++;
        return 0;
    }
    cut(segment, segment->data_bytes);
    pcb->rcv_wnd += room == 0;
    return room == 0;
}

static void establish(struct tcp_socket *self, struct tcp_pcb *pcb)
{
    struct ip remote = self->inet.endpoint.ends.remote;
    uint32_t round_trip = MIN((posix_tcp_now - self->waits_since) >> TCP_TICK_SHIFT, INT16_MAX / 8);
    /* lwIP cannot cut up what it has sent, so over IPv6 it keeps to what every path carries. */
    bool is_narrow = !self->is_local && !ip_is_v4(remote);
    int most = is_narrow ? IPV6_LEAST_MTU - ip_header_bytes(remote) - TCP_HLEN : TCP_MSS;
    int by_route = tcp_eff_send_mss(pcb->mss, &pcb->local_ip, &pcb->remote_ip);

    self->segment_bytes = MAX(MIN(by_route, most), TCP_LEAST_SEGMENT);
    pcb->cwnd = INITIAL_SEGMENTS * self->segment_bytes;
    pcb->sa = 8 * round_trip;
    pcb->sv = 2 * round_trip;
    pcb->rttest = 0;
    if (self->inet.socket.options.keeps_alive)
        posix_tcp_watch(self);
    if (self->parent)
        posix_tcp_offer(self);
}

/* lwIP mends one loss in a window, and leaves the next to its timer. This is RFC 6582. */
static void go_on_recovering(struct tcp_socket *self, struct tcp_pcb *pcb, bool was_recovering)
{
    if (!was_recovering) {
        self->recovery_end = pcb->snd_nxt;
    } else if (!(pcb->flags & TF_INFR) && TCP_SEQ_LT(pcb->lastack, self->recovery_end) &&
               tcp_rexmit(pcb) == ERR_OK) {
        tcp_set_flags(pcb, TF_INFR);
        tcp_output(pcb);
    }
}

/* A small window needs new segments, or too few duplicates come to show a loss (RFC 3042). */
static void send_on_duplicate(struct tcp_pcb *pcb)
{
    uint32_t allowance = MIN(pcb->dupacks, 2) * pcb->mss;

    pcb->cwnd += allowance;
    tcp_output(pcb);
    pcb->cwnd -= allowance;
}

static void run_lwip(struct tcp_socket *self, struct segment *segment, uint32_t widening)
{
    struct tcp_pcb *pcb = self->pcb;
    enum tcp_state before = pcb->state;
    uint32_t unread = self->unread_bytes;
    bool was_recovering = pcb->flags & TF_INFR, had_gap = pcb->ooseq, had_end = self->has_peers_end;
    bool was_outstanding = pcb->unacked;
    bool reopens = pcb->snd_wnd == 0 && segment->header->wnd != 0 && before >= ESTABLISHED;

    self->heard_at = posix_tcp_now;
    self->unanswered = self->soft_error = 0;
    if (reopens)
        self->backoff = 0;
    /* lwIP would miss that a window has shut, and so that it opens again. */
    if (segment->header->wnd == 0 && segment->sequence == pcb->snd_wl1 &&
        segment->acknowledged == pcb->lastack)
        pcb->snd_wl1--;
    give_to_lwip(self, segment);
    if (!self->pcb || pcb->state == TIME_WAIT)
        return;
    pcb->rcv_wnd -= widening;
    if (pcb->state < ESTABLISHED)
        return;
    if (before < ESTABLISHED)
        establish(self, pcb);
    pcb->mss = self->segment_bytes;                 /* lwIP would take it from any segment */
    if (reopens && was_outstanding && pcb->unacked) /* the peer has dropped what did not fit */
        posix_tcp_send_again(self);
    else if (was_recovering || pcb->flags & TF_INFR)
        go_on_recovering(self, pcb, was_recovering);
    else if (pcb->dupacks && pcb->unsent)
        send_on_duplicate(pcb);
    if (pcb->flags & TF_ACK_DELAY &&
        (self->is_local || had_gap ||
         (self->options.acks_quickly && segment->data_bytes < self->segment_bytes)))
        tcp_send_empty_ack(pcb);
    if (pcb->state != before || self->has_peers_end != had_end)
        posix_tcp_announce(self);
    else if (self->unread_bytes != unread)
        posix_notify(&self->inet.socket.description, POLLIN);
}

/* Nobody will read it, and the peer must not think otherwise. */
static bool is_unwanted(const struct tcp_socket *self, const struct segment *segment)
{
    return segment->data_bytes && self->inet.shut == SHUT_BOTH && !self->has_peers_end &&
           TCP_SEQ_GT(segment->sequence + segment->data_bytes, self->pcb->rcv_nxt);
}

/* If not, the peer ends it again when it sends data, or gets the SYN-ACK once more. */
static bool may_end_handshake(struct tcp_socket *self, const struct segment *segment)
{
    bool is_early = posix_tcp_now < self->progress_at + self->options.accept_delay * TCP_SECOND;

    if (is_early && !segment->data_bytes && !(segment->flags & TCP_FIN)) {
        self->unanswered = 0;
        return false;
    }
    return posix_tcp_has_room_to_accept(self->parent);
}

POSIX_FALLBACK void posix_hear_urgency(struct socket *socket, uint32_t sequence)
{
    (void)socket, (void)sequence;
}

static void take_for_connection(struct tcp_socket *self, struct segment *segment)
{
    struct tcp_pcb *pcb = self->pcb;

    posix_tcp_take(self);
    if (pcb->state == SYN_SENT || segment->flags & (TCP_SYN | TCP_RST)) {
        /* lwIP 2.1 would take another connection's SYN-ACK for the end of the handshake. */
        if (pcb->state == SYN_RCVD)
            TCPH_UNSET_FLAG(segment->header, TCP_ACK);
        cut(segment, 0);
        run_lwip(self, segment, 0);
    } else if (segment->flags & TCP_ACK && fits(self, segment)) {
        if (segment->flags & TCP_URG)
            posix_hear_urgency(&self->inet.socket,
                               segment->sequence + lwip_ntohs(segment->header->urgp) - 1);
        if (is_unwanted(self, segment))
            posix_tcp_abort(self, ECONNRESET, true);
        else if (pcb->state != SYN_RCVD || may_end_handshake(self, segment))
            run_lwip(self, segment, fit_to_window(pcb, segment));
    }
    posix_tcp_put(self);
}

static void take_for_port(const struct envelope *envelope, const struct ends *ends,
                          const struct segment *segment)
{
    struct endpoint *listener = posix_port_find_listener(IPPROTO_TCP, ends);
    uint32_t length =
        segment->data_bytes + !!(segment->flags & TCP_SYN) + !!(segment->flags & TCP_FIN);

    if (segment->flags & TCP_RST)
        return;
    if (segment->flags & TCP_ACK) {
        posix_tcp_answer(envelope, segment->header, segment->acknowledged, 0, TCP_RST);
    } else if (!listener) {
        posix_tcp_answer(envelope, segment->header, 0, segment->sequence + length,
                         TCP_RST | TCP_ACK);
    } else if ((segment->flags & (TCP_SYN | TCP_FIN)) == TCP_SYN && ends->remote_port != 0) {
        struct pbuf header = borrow(segment);

        posix_tcp_admit(tcp_socket_at(listener), ends, envelope->is_local, &header);
    }
}

void posix_tcp_take_segment(const struct envelope *envelope, uint8_t *bytes, size_t length,
                            struct packet *owner)
{
    struct tcp_hdr *header = (struct tcp_hdr *)bytes;
    struct ends ends = {envelope->to, envelope->from, lwip_ntohs(header->dest),
                        lwip_ntohs(header->src)};
    struct segment segment = {.header = header,
                              .owner = owner,
                              .sequence = lwip_ntohl(header->seqno),
                              .acknowledged = lwip_ntohl(header->ackno),
                              .header_bytes = TCPH_HDRLEN_BYTES(header),
                              .data_bytes = length - TCPH_HDRLEN_BYTES(header),
                              .flags = TCPH_FLAGS(header)};

    if (segment.header_bytes >= TCP_HLEN && segment.header_bytes <= length) {
        struct endpoint *endpoint = posix_port_find_connection(&ends);

        if (endpoint && !endpoint->is_time_wait)
            take_for_connection(tcp_socket_at(endpoint), &segment);
        else if (!endpoint ||
                 !posix_tcp_time_wait_input(endpoint, envelope, header, segment.data_bytes))
            take_for_port(envelope, &ends, &segment);
    }
    if (segment.owner)
        pbuf_free(&segment.owner->buffer.pbuf);
}

void posix_tcp_input(const struct envelope *envelope, uint8_t *segment, size_t length)
{
    posix_tcp_take_segment(envelope, segment, length, NULL);
}

void posix_tcp_undelivered(const struct ends *ends, uint32_t sequence, int error)
{
    struct endpoint *endpoint = posix_port_find_connection(ends);

    if (!endpoint || endpoint->is_time_wait)
        return;
    struct tcp_socket *self = tcp_socket_at(endpoint);

    if (!TCP_SEQ_BETWEEN(sequence, self->pcb->lastack, self->pcb->snd_nxt))
        return;
    self->soft_error = error;
    if (tcp_is_opening(self)) {
        posix_tcp_take(self);
        posix_tcp_abort(self, error, false);
        posix_tcp_put(self);
    }
}
