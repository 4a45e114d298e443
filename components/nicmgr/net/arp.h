/* Answers ARP requests, and finds the MAC addresses for tenants' packets. */
#pragma once

#include "tenants.h"

enum {
    ARP_REQUESTS = 3,        /* before giving up on a neighbour */
    ARP_WAITING_FRAMES = 64, /* per resolution; the largest datagram has 45 fragments */
};

#define ARP_RETRY_TIME SECOND
#define ARP_TRUST_TIME (60 * SECOND)

/* Tells the network that the address is ours. */
void arp_announce(void);

/* Reads a frame of type ETHERNET_ARP, which stays the caller's. */
void arp_receive(const struct frame *frame, uint64_t now);

/* Takes an IPv4 frame, to send it to a neighbour now or once it answers. False if it is dropped. */
bool arp_send(struct tenant *tenant, struct frame *frame, uint32_t address, uint64_t now);

/*
 * Repeats the requests that are due, and drops the packets for neighbours that never answered.
 * Returns when it is next needed.
 */
uint64_t arp_retry(uint64_t now);
