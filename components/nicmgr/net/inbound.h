/* From the wire to a tenant's inbox. */
#pragma once

#include "wire/frame.h"

/* Takes a frame that has a whole Ethernet header. Returns whether a tenant got it. */
bool inbound_frame(struct frame *frame);
