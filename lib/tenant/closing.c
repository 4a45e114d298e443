/*
 * After tcp_close, lwIP answers any input with a reset, and drops the last replies. So only our
 * side is shut, and input is thrown away until the peer has had time to read them.
 */
#include "closing.h"

enum {
    LINGER_TICKS = 10000 / TCP_SLOW_INTERVAL,
};

err_t closing_reset(struct tcp_pcb *socket)
{
    tcp_abort(socket);
    return ERR_ABRT;
}

static err_t discard(void *unused, struct tcp_pcb *socket, struct pbuf *bytes, err_t error)
{
    (void)unused;
    (void)error;
    if (bytes) {
        tcp_recved(socket, bytes->tot_len);
        pbuf_free(bytes);
    } else if (socket->state == CLOSE_WAIT) {
        socket->state = LAST_ACK; /* lwIP forgets our FIN if the peer's completes the handshake */
    }
    return ERR_OK;
}

/* From now on lwIP resets a peer that sends more, and times out one that never closes. */
static err_t stop_lingering(void *unused, struct tcp_pcb *socket)
{
    (void)unused;
    if (socket->state != FIN_WAIT_2)
        return ERR_OK;
    tcp_poll(socket, NULL, 0);
    return tcp_shutdown(socket, true, false);
}

err_t closing_hang_up(struct tcp_pcb *socket)
{
    tcp_recved(socket, TCP_WND);
    tcp_recv(socket, discard);
    tcp_poll(socket, stop_lingering, LINGER_TICKS);
    socket->polltmr = 0;
    return tcp_shutdown(socket, false, true) == ERR_OK ? ERR_OK : closing_reset(socket);
}
