/* What wrapped/lists.c adds to memcached's items.c, whose lists are private. */
#pragma once

#include "upstream.h"

/* Copies a linked item, and puts the copy in its place in memcached's lists. Needs its lock. */
void lists_move_item(item *from, item *to, size_t bytes, uint32_t hash_value);
