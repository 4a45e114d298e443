/*
 * The memory that files take. They leave the last of it to the program, which can then still report
 * ENOSPC and clean up. Names may go further into that reserve than contents.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "lib/posix/core/platform.h"

static inline uint64_t posix_reserve_of(struct room room)
{
    const uint64_t most = 128 << 10;

    return room.total / 8 < most ? room.total / 8 : most;
}

/* The platform provides these. */

/* Has the allocator give back what it keeps for later. */
void posix_tidy_room(void);
/* Aligned and zeroed. NULL if it would come out of the reserve. */
void *posix_allocate_page(void);
/* Pages that follow each other. */
void posix_free_pages(char *first, uint64_t count);

/* For an inode or a name that is to stay: whether there is room, and that one has gone. */
bool posix_claim_record(void);
void posix_return_record(void);

/* The same, with the record's memory. */
void *posix_allocate_record(size_t bytes);
void posix_free_record(void *record);
