/* Answers ARP requests, and finds the MAC addresses for tenants' packets of either IP version. */
#pragma once

#include "../state/tenants.h"

enum {
    ARP_REQUESTS = 3,    /* before giving up on a neighbour */
    ARP_QUESTIONS = 256, /* of one tenant at once, since each is a broadcast */
};

#define ARP_RETRY_TIME SECOND
#define ARP_TRUST_TIME (60 * SECOND)

/* Tells the network that the address is ours. */
void arp_announce(void);

/*
 * Reads a frame of type ETHERNET_ARP, which stays the caller's. Returns whether it shows that
 * another machine uses our address.
 */
bool arp_receive(const struct frame *frame, uint64_t now);

/* A neighbour has told us its MAC address; `is_to_us` if it means to talk to this machine. */
void arp_learn(struct address address, struct mac mac, bool is_to_us, uint64_t now);

/* Takes an IP frame, to send it to a neighbour now or once it answers. False if it is dropped. */
bool arp_send(struct tenant *tenant, struct frame *frame, struct address address, uint64_t now);

/*
 * Questions that have ended, and whose packets have yet to go. While there are any, a new packet
 * would overtake those, so senders call arp_retry until there are none.
 */
extern struct frame_queue arp_ended;

/*
 * Repeats requests that are due, gives up on neighbours that never answered, and sends or drops the
 * ended questions' packets: a turn's worth of each, if the NIC has room. Returns when it is next
 * needed.
 */
uint64_t arp_retry(uint64_t now);
