/* lwIP's one network interface: batches of packets to and from the NIC manager. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each of these returns a negative status if the NIC manager fails. */

long lwip_link_start(void);

/* Waits for a batch until the deadline, and returns its size in bytes. */
long lwip_link_receive(uint64_t deadline);

/* Sends what lwIP has put out. */
long lwip_link_flush(void);

/* Hands the received batch to lwIP. True if it held a fragment. */
bool lwip_link_deliver(size_t batch_bytes);
