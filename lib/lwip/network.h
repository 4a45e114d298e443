#pragma once

#include <stdint.h>

enum {
    USUAL_BATCH_BYTES = 14 << 10,
    LEAST_BATCH_BYTES = 2 << 10,
};

/* janus_network_start, with batches of that size to and from the NIC manager. */
long lwip_port_start(uint32_t batch_bytes);

/* janus_network_round for an endless loop: the output waits for the next round's only call. */
long lwip_port_round(void);

/*
 * Resets the connections whose peers have not read or answered for seconds, and that have more than
 * so many bytes queued. Not for lwIP's TCP callbacks.
 */
void lwip_port_reset_stalled(unsigned harmless_bytes);
