/* The aggregation itself. It needs only the C library, so it also runs without a network. */
#pragma once

#include <stddef.h>

enum {
    AGGREGATE_MAX_REPLY = 64 << 10,
};

/*
 * Answers one line of memcached's text protocol, given without its line end. For `get a,b,c` the
 * value is those of a, b and c, one after the other; it is a miss if any of them is.
 * `reply` has AGGREGATE_MAX_REPLY bytes. Returns how many were used.
 */
size_t aggregate(const char *line, size_t length, char *reply);

/*
 * One call to memcached, for a key of 1 to 250 bytes. Returns the value's length, which is less
 * than AGGREGATE_MAX_REPLY, and points at the value until the next call. -ENOENT for a miss, -E2BIG
 * for a longer value, or another negative status.
 */
long aggregate_lookup(const char *key, size_t key_length, const char **value);
