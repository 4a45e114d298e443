/*
 * What the manager answers by itself. Each reads a whole packet whose IP header has been checked,
 * and replies to the MAC address that it came from. The frame stays the caller's.
 */
#pragma once

#include "wire/packet.h"
#include "wire/platform.h"

/* Datagrams are refused no more often than this, but for a burst. */
#define REFUSAL_INTERVAL MILLISECOND
#define REFUSAL_BURST 50

/* For ICMP. */
void reply_to_ping(const struct frame *request);

/* A frame with the reset that answers a TCP segment; or NULL. */
struct frame *reply_make_reset(const struct packet *request);

/* For TCP or UDP, with a whole header, to a port that is closed to its sender. */
void reply_with_refusal(const struct frame *request, uint64_t now);
