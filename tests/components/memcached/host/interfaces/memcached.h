/* Stands in for the generated header. A back end needs only its constants. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    MEMCACHED_STREAM,
    MEMCACHED_DATAGRAMS,
    MEMCACHED_DATAGRAM_ROOM = 1402
};
enum {
    MEMCACHED_IDLE,
    MEMCACHED_MORE,
    MEMCACHED_LATER,
    MEMCACHED_ENDED
};
