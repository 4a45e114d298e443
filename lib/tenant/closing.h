/* Ends a connection that has no callbacks. Both return what lwIP's callbacks must. */
#pragma once

#include <lwip/tcp.h>

err_t closing_reset(struct tcp_pcb *socket);

/* What is queued still reaches the peer, whatever more it sends. */
err_t closing_hang_up(struct tcp_pcb *socket);
