#include "reserves.h"

#include <sys/param.h>

#include "lib/linux/memory.h"
#include "lib/posix/files/store/room.h"
#include "pages.h"
#include "window.h"

enum {
    MOST_FOR_LIBRARY = 256, /* pages */
    MOST_FOR_PROGRAMS = 512,
};

enum claimant reserves_file_claimant;

/* No more than are left, so that few claims have to ask the kernel. */
static uint64_t surely_left;

static uint64_t kept_from(enum claimant claimant)
{
    const uint64_t total = pages_total(), for_programs = MIN(total / 8, MOST_FOR_PROGRAMS);

    return (claimant < FOR_LIBRARY ? MIN(total / 32, MOST_FOR_LIBRARY) : 0) +
           (claimant == FOR_FILES   ? for_programs
            : claimant == FOR_TASKS ? for_programs / 4
                                    : 0);
}

void memory_begin(void)
{
    surely_left = pages_left();
}

void reserves_recount(void)
{
    surely_left = 0;
}

void memory_spare_for_constructor(void)
{
    window_trim();
    pages_spare_for_constructor();
    reserves_recount();
}

bool reserves_leave(enum claimant claimant, uint64_t pages)
{
    const uint64_t needed = kept_from(claimant) + pages;

    if (surely_left >= needed || (surely_left = pages_left()) >= needed)
        return true;
    return window_trim() && (surely_left = pages_left()) >= needed;
}

bool reserves_allow(enum claimant claimant, uint64_t pages)
{
    if (!reserves_leave(claimant, pages))
        return false;
    surely_left -= pages;
    return true;
}

/* Files take what this shows, down to a reserve of their own. */
struct room posix_room(void)
{
    struct room room = {.total = pages_total() * PAGE_BYTES};
    const uint64_t kept = kept_from(reserves_file_claimant) * PAGE_BYTES;
    const uint64_t left = (surely_left = pages_left()) * PAGE_BYTES + posix_reserve_of(room);

    room.left = left > kept ? left - kept : 0;
    return room;
}

void posix_tidy_room(void)
{
    window_trim();
}

static uint64_t file_pages;

uint64_t memory_in_files(void)
{
    return file_pages * PAGE_BYTES;
}

void *posix_allocate_page(void)
{
    void *page = window_take_fresh(reserves_file_claimant);

    file_pages += page != NULL;
    return page;
}

/* A private mapping may still show them, so they are never given out again. */
void posix_free_pages(char *first, uint64_t count)
{
    file_pages -= count;
    window_discard(first, count);
}
