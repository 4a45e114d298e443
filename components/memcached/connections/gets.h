/*
 * memcached looks up all keys of a get at once, and holds over 1 KiB for each until it is sent.
 * Here a long get runs a slice of its keys at a time, whenever the slice before has been taken.
 */
#pragma once

#include "upstream.h"

enum {
    GET_SLICE_KEYS = 16,
    GET_MAX_LINE_BYTES = 1 << 20,
    /* No line of this length has more keys than a slice. */
    GET_SHORT_BYTES = sizeof "get" + (size_t)2 * GET_SLICE_KEYS,
};

/* The get, gets, gat or gats at the start of a connection's input. */
struct long_get {
    int searched_bytes; /* of its line for the end, while that is unfinished */
    int line_bytes;     /* that are left, once it has begun to run */
    int key_bytes;      /* of those, before the line's end */
    int32_t expiry;
    bool touches, shows_cas;
};

struct connection;

/* These two do what a try_read_command hook does. `command` is where the line's first word is. */
int get_start(struct connection *connection, char *command);
int get_continue(struct connection *connection);

/* In wrapped/text.c: memcached's get, for at most a slice of keys. It adds END to the reply. */
void text_get(conn *upstream, char *keys, const struct long_get *get);
