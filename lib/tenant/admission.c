#include "admission.h"

#include <lwip/inet_chksum.h>
#include <lwip/ip4.h>
#include <string.h>

#include "room.h"

enum {
    REFUSAL_BYTES = sizeof ADMISSION_REFUSAL - 1,
};

/*
 * A refused connection takes no memory. Its initial sequence number follows from its addresses, so
 * each of the peer's segments shows how far the refusal has come.
 */
static uint32_t refusal_start(const struct tcp_hdr *header)
{
    static uint32_t secret;

    if (!secret)
        secret = lwip_port_random() | 1;
    return (ip4_current_src_addr()->addr ^ ((uint32_t)header->src << 16 | header->dest)) * secret;
}

/* Answers a segment from `peer` that belongs to no connection. A FIN comes with the words. */
static void answer_peer(const ip4_addr_t *peer, const struct tcp_hdr *header, uint32_t acknowledged,
                        uint32_t sequence, uint8_t flags)
{
    uint16_t text_bytes = flags & TCP_FIN ? REFUSAL_BYTES : 0;
    struct pbuf *packet = pbuf_alloc(PBUF_IP, TCP_HLEN + text_bytes, PBUF_RAM);

    if (!packet)
        return;
    struct tcp_hdr *reply = packet->payload;
    *reply = (struct tcp_hdr){.src = lwip_htons(header->dest),
                              .dest = lwip_htons(header->src),
                              .seqno = lwip_htonl(sequence),
                              .ackno = lwip_htonl(header->seqno + acknowledged),
                              .wnd = PP_HTONS(TCP_WND)};
    TCPH_HDRLEN_FLAGS_SET(reply, TCP_HLEN / 4, flags | TCP_ACK);
    memcpy(reply + 1, ADMISSION_REFUSAL, text_bytes);
    reply->chksum =
        ip_chksum_pseudo(packet, IP_PROTO_TCP, packet->tot_len, ip_current_dest_addr(), peer);
    ip4_output(packet, ip4_current_dest_addr(), peer, TCP_TTL, 0, IP_PROTO_TCP);
    pbuf_free(packet);
}

static void answer(const struct tcp_hdr *header, uint32_t acknowledged, uint32_t sequence,
                   uint8_t flags)
{
    answer_peer(ip4_current_src_addr(), header, acknowledged, sequence, flags);
}

/* Its peer takes it for open, if only the handshake's last segment was lost. */
static void refuse_half_open(const struct tcp_pcb *socket)
{
    struct tcp_hdr last = {
        .src = socket->remote_port, .dest = socket->local_port, .seqno = socket->rcv_nxt};

    answer_peer(&socket->remote_ip, &last, 0, socket->snd_nxt, TCP_PSH | TCP_FIN);
}

/* What the peer sends is acknowledged and dropped, since a reset could overtake the words. */
static bool go_on_refusing(const struct tcp_hdr *header, uint16_t data_bytes)
{
    uint32_t text = refusal_start(header) + 1;
    uint32_t end = text + REFUSAL_BYTES + 1;
    uint32_t length = data_bytes + (TCPH_FLAGS(header) & TCP_FIN ? 1 : 0);

    if (!TCP_SEQ_BETWEEN(header->ackno, text, end))
        return false;
    if (header->ackno == text)
        answer(header, length, text, TCP_PSH | TCP_FIN);
    else if (length > 0)
        answer(header, length, end, 0);
    return true;
}

/* New ones are at the head of the list. */
static void limit_time_waits(unsigned limit)
{
    struct tcp_pcb *each = tcp_tw_pcbs;

    for (unsigned kept = 0; each && kept < limit; kept++)
        each = each->next;
    while (each) {
        struct tcp_pcb *next = each->next;

        tcp_abandon(each, false);
        each = next;
    }
}

/* Frees a connection whose peer has had all of its replies, or has not finished opening it. */
static bool free_a_leftover(void)
{
    struct tcp_pcb *last = tcp_tw_pcbs;

    while (last && last->next)
        last = last->next;
    for (struct tcp_pcb *each = tcp_tw_pcbs ? NULL : tcp_active_pcbs; each; each = each->next)
        if (each->state == FIN_WAIT_2 || (each->state == SYN_RCVD && each->nrtx > 0))
            last = each;
    if (last && last->state == SYN_RCVD)
        refuse_half_open(last);
    if (last)
        tcp_abandon(last, false);
    return last != NULL;
}

bool admission_takes_segment(struct tcp_pcb_listen *listener, const struct tcp_hdr *header,
                             uint16_t data_bytes)
{
    uint8_t flags = TCPH_FLAGS(header) & (TCP_SYN | TCP_ACK | TCP_RST);
    enum admission room;

    if (flags != TCP_SYN)
        return flags == TCP_ACK && go_on_refusing(header, data_bytes);

    limit_time_waits(room_time_wait_limit());
    do
        room = room_for_connection();
    while (room != ROOM_IS_FREE && free_a_leftover());

    if (room == ROOM_IS_TAKEN)
        answer(header, 1, refusal_start(header), TCP_SYN);
    /* Memory bounds the handshakes under way. lwIP would drop those of a burst beyond 255. */
    listener->accepts_pending = 0;
    return room != ROOM_IS_FREE;
}
