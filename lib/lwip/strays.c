/*
 * lwIP answers each bare acknowledgement that does not fit its connection with one of its own. A
 * peer that does the same keeps that up for ever, at a rate that drowns other traffic.
 */
#include <lwip/priv/tcp_priv.h>

enum {
    BUCKETS = 16,
};

/* Probes of the window and keepalives are strays too, so one is answered in each tick. */
bool lwip_port_ignores_empty_segment(const struct tcp_pcb *connection, const struct tcp_hdr *header)
{
    static u32_t first_free_tick[BUCKETS];

    if (connection->state == LISTEN || connection->state == SYN_SENT ||
        (TCPH_FLAGS(header) & (TCP_SYN | TCP_FIN | TCP_RST)))
        return false;
    if (header->seqno - connection->rcv_nxt <= connection->rcv_wnd &&
        TCP_SEQ_LEQ(header->ackno, connection->snd_nxt))
        return false;

    u32_t *tick = &first_free_tick[connection->remote_port % BUCKETS];
    if (*tick == tcp_ticks + 1)
        return true;
    *tick = tcp_ticks + 1;
    return false;
}
