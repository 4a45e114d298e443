/* The TCP segments that lwIP by itself would handle badly. */
#include "segments.h"

#include <string.h>

#include "link.h"

enum {
    BUCKETS = 16,
};

bool (*lwip_segment_watcher)(struct tcp_pcb *connection, const struct tcp_hdr *header,
                             uint16_t data_bytes);

/*
 * lwIP answers each bare acknowledgement that does not fit its connection with one of its own. A
 * peer that does the same keeps that up for ever, at a rate that drowns other traffic. Probes of
 * the window and keepalives are strays too, so one is answered in each tick.
 */
static bool is_stray_to_ignore(const struct tcp_pcb *connection, const struct tcp_hdr *header)
{
    static u32_t first_free_tick[BUCKETS];

    if (connection->state == SYN_SENT || (TCPH_FLAGS(header) & (TCP_SYN | TCP_FIN | TCP_RST)))
        return false;
    if (header->seqno - connection->rcv_nxt <= TCP_WND &&
        TCP_SEQ_LEQ(header->ackno, connection->snd_nxt))
        return false;

    u32_t *tick = &first_free_tick[connection->remote_port % BUCKETS];
    if (*tick == tcp_ticks + 1)
        return true;
    *tick = tcp_ticks + 1;
    return false;
}

bool lwip_port_takes_segment(struct tcp_pcb *connection, const struct tcp_hdr *header,
                             uint16_t data_bytes)
{
    bool listens = connection->state == LISTEN;

    /* A peer that opens the connection anew is done with the old one (RFC 1122, 4.2.2.13). */
    if (connection->state == TIME_WAIT &&
        (TCPH_FLAGS(header) & (TCP_SYN | TCP_ACK | TCP_RST)) == TCP_SYN) {
        tcp_abandon(connection, false);
        lwip_link_delivers_again = true;
        return true;
    }
    if (!listens && data_bytes == 0 && is_stray_to_ignore(connection, header))
        return true;
    return (listens || connection->snd_wnd == 0 || connection->rcv_wnd == 0) &&
           lwip_segment_watcher && lwip_segment_watcher(connection, header, data_bytes);
}

/*
 * A fast retransmission that the peer's window holds back is left among the unsent segments, where
 * lwIP would add new bytes to it. The connection of the latest segment is the first in its list.
 */
void lwip_port_take_back_repeat(void)
{
    struct tcp_pcb *connection = tcp_active_pcbs;
    struct tcp_seg *repeat = connection ? connection->unsent : NULL;

    if (repeat && connection->unacked &&
        TCP_SEQ_LT(lwip_ntohl(repeat->tcphdr->seqno),
                   lwip_ntohl(connection->unacked->tcphdr->seqno))) {
        connection->unsent = repeat->next;
        repeat->next = connection->unacked;
        connection->unacked = repeat;
    }
}

/*
 * QEMU's user network empties a connection's buffers whenever a SYN has the MSS option, and so
 * would lose part of a request to a repeated SYN-ACK. A peer that missed the first uses 536 bytes.
 */
void lwip_port_edit_options(const struct tcp_pcb *connection, struct tcp_hdr *header)
{
    if ((header->_hdrlen_rsvd_flags & PP_HTONS(TCP_SYN)) && connection->state == SYN_RCVD &&
        connection->nrtx > 0)
        memset(header + 1, LWIP_TCP_OPT_NOP, TCPH_HDRLEN_BYTES(header) - TCP_HLEN);
}
