#pragma once

#include <lwip/priv/tcp_priv.h>
#include <stdbool.h>

/*
 * If set, it sees the segments for listeners, and for connections with a closed window either way.
 * The header's numbers are in host order. lwIP gets those for which it returns false.
 */
extern bool (*lwip_segment_watcher)(struct tcp_pcb *connection, const struct tcp_hdr *header,
                                    uint16_t data_bytes);

/* After each packet that lwIP has handled. */
void lwip_port_take_back_repeat(void);
