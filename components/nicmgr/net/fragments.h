/* Only a datagram's first fragment has its ports. This sends the others to the same tenant. */
#pragma once

#include "wire/platform.h"

enum {
    FRAGMENT_ROUTES = 128,
    /* Fragments that came before their first, and wait for it. */
    EARLY_FRAGMENTS = 64,
};

#define FRAGMENT_LIFETIME (2 * SECOND)

/* Takes a fragment whose IP header has been checked. Returns whether a tenant got it. */
bool fragments_receive(struct frame *frame, uint64_t now);
