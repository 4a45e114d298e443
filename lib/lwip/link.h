/* lwIP's one network interface: batches of packets to and from the NIC manager. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Those that return a long return a negative status if the NIC manager fails. */

/* Each direction has a batch of that many bytes, which must hold a full packet. */
long lwip_link_start(uint32_t bytes);

/* Sends the outgoing batch, waits for another until the deadline, and returns its size in bytes. */
long lwip_link_exchange(uint64_t deadline);

/* Sends the outgoing batch. */
long lwip_link_flush(void);

/* Hands the received batch to lwIP. True if it held a fragment. */
bool lwip_link_deliver(size_t received_bytes);

/* Adds a packet of at most NIC_MTU bytes to the outgoing batch, for the caller to fill in. */
void *lwip_link_add_packet(uint32_t length);

/* If set, it sees each received packet first. lwIP gets those for which it returns false. */
extern bool (*lwip_link_shortcut)(const void *packet, uint32_t length);

/* Set while lwIP handles a packet, to have it get the same one once more. */
extern bool lwip_link_delivers_again;
