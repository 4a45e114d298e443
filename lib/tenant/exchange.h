/* One buffer, which every connection uses in turn. */
#pragma once

#include "tenant.h"

struct reply {
    long status; /* MEMCACHED_IDLE and so on, or an error */
    uint32_t consumed;
    uint32_t length;
    const char *bytes; /* until the next exchange */
};

extern char *exchange_buffer;
extern uint32_t exchange_buffer_bytes;
extern uint32_t exchange_most_room; /* that a reply is offered */

/* Offers the first `length` bytes of the buffer. */
static inline struct reply exchange(uint64_t connection, uint32_t length, uint32_t room)
{
    struct reply reply = {.bytes = exchange_buffer + length};

    reply.status = backend_exchange(connection, length, room, &reply.consumed, &reply.length);
    return reply;
}
