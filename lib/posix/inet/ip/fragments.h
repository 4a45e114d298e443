/* Puts the fragments of datagrams together. */
#pragma once

#include "headers.h"

struct fragment {
    uint32_t identity;
    uint32_t offset, length;
    bool is_last;
    const uint8_t *bytes;
};

/* Once the datagram is whole, returns it for the caller to posix_free, with its length. */
uint8_t *posix_ip_reassemble(const struct envelope *envelope, const struct fragment *fragment,
                             size_t *length);
