/*
 * memcached takes no chunked item for a number, since it chunks only those over 512K. Here far
 * smaller ones lie in chunks, and must still count.
 */
#pragma once

#include "upstream.h"

/* The size past which memcached itself would have chunked an item. */
extern size_t largest_number_item;

/* These two stand in for memcached's do_add_delta and add_delta. */
enum delta_result_type number_change_locked(actor *who, const char *key, size_t key_length,
                                            bool adds, int64_t delta, char *digits, uint64_t *cas,
                                            uint32_t hash_value, item **changed);
enum delta_result_type number_change(actor *who, const char *key, size_t key_length, bool adds,
                                     int64_t delta, char *digits, uint64_t *cas);
