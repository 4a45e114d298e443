/*
 * What the manager answers by itself. Each reads a whole packet whose IPv4 header has been
 * checked, and replies to the MAC address that it came from. The frame stays the caller's.
 */
#pragma once

#include "wire/frame.h"

/* For ICMP. */
void reply_to_ping(const struct frame *request);

/* For a TCP segment, with a whole header, to a port that nobody has. */
void reply_with_reset(const struct frame *request);
