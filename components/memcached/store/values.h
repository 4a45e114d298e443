/* What the protocols' get, set and delete do to an item. The caller holds the client's worker. */
#pragma once

#include "../state/clients.h"

/* A caller's key, copied to where the caller cannot change it. */
struct key {
    size_t length;
    char bytes[KEY_MAX_LENGTH];
};

enum {
    VALUE_NEEDS_ROOM = 1,
};

/* Copies the first `length` bytes of the value, from chunks too. */
void value_copy(item *found, char *to, size_t length);

/* 0, VALUE_NEEDS_ROOM or -ENOENT. */
long value_get(struct client *client, const struct key *key, char *value, size_t room,
               uint32_t *length, uint32_t *flags);

/* 0, -E2BIG or -ENOMEM. */
long value_set(struct client *client, struct key *key, const char *value, uint32_t length,
               uint32_t flags, int32_t expiry);

/* 0 or -ENOENT. */
long value_delete(struct client *client, const struct key *key);
