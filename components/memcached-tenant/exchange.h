/* The tenant's side of the memcached interface: one region, which every connection uses in turn. */
#pragma once

#include <interfaces/memcached.h>

enum {
    EXCHANGE_MAX_INPUT = 64 << 10,
    EXCHANGE_MAX_ROOM = 16 << 10,
};

struct reply {
    long status; /* MEMCACHED_IDLE and so on, or an error */
    uint32_t consumed;
    uint32_t length;
    const char *bytes; /* until the next exchange */
};

extern struct janus_region exchange_region;

/* Offers the first `length` bytes of the region. */
static inline struct reply exchange(uint64_t connection, uint32_t length, uint32_t room)
{
    struct reply reply = {.bytes = (const char *)exchange_region.base + length};

    reply.status = memcached_exchange(connection, 0, length, room, &reply.consumed, &reply.length);
    return reply;
}
