#include "window.h"

#include <lwip/priv/tcp_priv.h>
#include <sys/param.h>

enum {
    DUPLICATES_FOR_RETRANSMISSION = 3, /* RFC 5681 */
};

uint32_t window_segment_bytes(const struct tcp_pcb *socket)
{
    return MAX(MIN(socket->mss, socket->snd_wnd_max / 2), 1);
}

uint32_t window_open_bytes(const struct tcp_pcb *socket, unsigned share)
{
    uint32_t segment = window_segment_bytes(socket);
    uint32_t window = MIN(MIN(socket->snd_wnd, socket->cwnd), MIN(TCP_SND_BUF, share * segment));
    uint32_t queued = TCP_SND_BUF - tcp_sndbuf(socket);
    uint32_t by_queue = TCP_SND_QUEUELEN - MIN(tcp_sndqueuelen(socket) + 2, TCP_SND_QUEUELEN);

    if (queued + segment > window)
        return queued == 0 ? window : 0;
    return MIN((window - queued) / segment, by_queue) * segment;
}

void window_hand_back(struct tcp_pcb *socket, uint32_t bytes)
{
    if (socket->state == CLOSE_WAIT) {
        socket->state = ESTABLISHED;
        bytes++;
    }
    tcp_free_ooseq(socket);
    socket->rcv_nxt -= bytes;
    socket->rcv_ann_right_edge = socket->rcv_nxt;
    socket->rcv_wnd = socket->rcv_ann_wnd = 0;
    tcp_ack_now(socket);
}

/* lwIP believes only the window in a peer's furthest segment, but this peer is going back. */
static void believe_next_window(struct tcp_pcb *socket)
{
    socket->snd_wl1 = socket->rcv_nxt - 1;
}

void window_reopen(struct tcp_pcb *socket)
{
    believe_next_window(socket);
    tcp_recved(socket, TCP_WND);
    /*
     * Many peers ignore a window that shrinks while nothing new is acknowledged. They take the
     * input for lost and back off, so they need duplicate acknowledgements to send it again now.
     */
    for (int i = 0; i < 1 + DUPLICATES_FOR_RETRANSMISSION; i++)
        tcp_send_empty_ack(socket);
}

void window_note_segment(struct tcp_pcb *socket, const struct tcp_hdr *header)
{
    if (TCP_SEQ_GEQ(header->ackno, socket->lastack))
        believe_next_window(socket);
}
