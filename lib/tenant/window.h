/* TCP's two windows, used so that a peer's own buffers hold what it is not ready for. */
#pragma once

#include "lib/lwip/segments.h"

/* How many bytes lwIP puts in a segment. */
uint32_t window_segment_bytes(const struct tcp_pcb *socket);

/*
 * How many more bytes can leave at once, with no more than `share` segments queued. Unless nothing
 * is queued, they are whole segments, so that a long reply goes in full ones.
 */
uint32_t window_open_bytes(const struct tcp_pcb *socket, unsigned share);

/*
 * For the receive callback, before lwIP has acknowledged: forgets that the last so many bytes came,
 * and a FIN after them, and closes the window. The peer sends them again once it is reopened.
 */
void window_hand_back(struct tcp_pcb *socket, uint32_t bytes);

void window_reopen(struct tcp_pcb *socket);

/* For each segment that meets a closed window, before lwIP sees it. */
void window_note_segment(struct tcp_pcb *socket, const struct tcp_hdr *header);
