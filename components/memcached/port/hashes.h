/* Gives a key another hash in each keyspace, wherever memcached asks for one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The hash of a request's key, in the caller's keyspace. */
uint32_t hash_of_key(const void *key, size_t length);

/* The hash of an item's key, in the item's keyspace. It takes the address of the item's `nkey`. */
uint32_t hash_of_item(const void *key_length);

/* Only an item holds a key's length in a single byte. */
#define hash(key, length)                                                                          \
    _Generic(length, uint8_t : hash_of_item(&(length)), size_t : hash_of_key(key, length))
