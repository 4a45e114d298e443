/* The machine's RAM, from a map whose entries may be ragged, out of order, and overlap. */
#pragma once

#include "kernel/boot/constructor.h"

/* All additions come first, so that a range that is also listed as reserved stays unused. */
void ram_add(uint64_t start, uint64_t bytes);
void ram_remove(uint64_t start, uint64_t bytes);

/* Lists the RAM outside the image: the largest ranges, if there are too many. None spans `split`.
 */
void ram_list_free(struct free_memory *free, struct ram_range image, uint64_t split);
