/*
 * Who may have the last of the instance's memory. Files stop first, so that a program can still run
 * and remove them. Programs stop next, so that the library OS can still serve and end them.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum claimant {
    FOR_FILES,
    FOR_TASKS, /* a new one that could touch no page would only get some process ended */
    FOR_PROGRAMS,
    FOR_LIBRARY,
};

enum {
    /* The most that one page takes, with its page table's nodes. */
    PAGE_WITH_NODES = 4,
};

/* To be called before taking up to so many pages. False if they would come out of a reserve. */
bool reserves_allow(enum claimant claimant, uint64_t pages);

/* Whether so many are left besides, which the caller does not take. */
bool reserves_leave(enum claimant claimant, uint64_t pages);

/* After taking an unknown number. */
void reserves_recount(void);

/* Whose reserve files come out of. Those that are only there to be mapped count as programs'. */
extern enum claimant reserves_file_claimant;
