/*
 * Divides the tenant's memory, so that no allocation fails. Each connection has enough to open,
 * probe a closed window and close. Input that waits has a fixed part. Output has a fixed part too,
 * and borrows half of what further connections would take.
 */
#pragma once

#include <stddef.h>

enum {
    LEAST_SHARE = 2, /* in segments, since a peer may delay its acknowledgement of a single one */
    /* The acknowledgements of all long replies should fit in the NIC manager's shortest queue. */
    MOST_SHARED_SEGMENTS = 384,
};

/* Once the listeners exist. Returns 0, or how many more bytes the least service takes. */
size_t room_start(size_t bytes);

enum admission {
    ROOM_IS_FREE,
    ROOM_IS_LENT, /* to output, which gives it back as peers acknowledge */
    ROOM_IS_TAKEN,
};

/* For one more connection. */
enum admission room_for_connection(void);

/* How many connections in TIME-WAIT are worth their memory. */
unsigned room_time_wait_limit(void);

/* How many more segments all connections together may queue now. */
unsigned room_for_segments(void);

/* How many full segments one connection may have queued. */
extern unsigned room_share;

/* Tells of more or fewer connections that have output left and a peer that takes it. */
void room_count_senders(int change);
