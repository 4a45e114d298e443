/* One buffer, which every connection uses in turn. */
#pragma once

#include "tenant.h"

enum {
    EXCHANGE_MAX_ROOM = 16 << 10,
};

struct reply {
    long status; /* MEMCACHED_IDLE and so on, or an error */
    uint32_t consumed;
    uint32_t length;
    const char *bytes; /* until the next exchange */
};

extern char *exchange_buffer;

/* Offers the first `length` bytes of the buffer. */
static inline struct reply exchange(uint64_t connection, uint32_t length, uint32_t room)
{
    struct reply reply = {.bytes = exchange_buffer + length};

    reply.status = backend_exchange(connection, length, room, &reply.consumed, &reply.length);
    return reply;
}
