/* What the files of this folder know of a space. */
#pragma once

#include <janus/self.h>

#include "lib/linux/memory.h"
#include "lib/linux/task.h"
#include "pages.h"
#include "ranges.h"

enum {
    ANY_PROTECTION = PROT_READ | PROT_WRITE | PROT_EXEC,
    /* Between a stack and what lies below it, as on Linux. */
    STACK_GUARD_BYTES = 1 << 20,
};

/* Faults that have come one after another in one direction. */
struct streak {
    uint64_t start, end;
};

struct space {
    struct ranges ranges;
    root_id root;
    uint32_t references;
    uint32_t cores;        /* that are in it, and so keep its root */
    uint64_t mappings_end; /* mmap chooses places below this */
    uint64_t heap_start, heap_end;
    uint64_t faults;
    uint64_t resident, most_resident; /* pages */
    struct space_survey survey;       /* while `ranges.is_surveyed` */
    struct streak streak;
    bool is_forfeit; /* its pages were taken for lack of memory */
    bool locks_new_ranges, locks_on_fault;
    uint8_t barriers; /* the commands of membarrier that it has registered */
};

static inline struct space *current_space(void)
{
    return current_task()->space;
}

static inline uint64_t limit_on(int resource)
{
    return current_process()->limits[resource].rlim_cur;
}

static inline uint64_t library_start(void)
{
    return janus_self.base;
}

static inline uint64_t library_end(void)
{
    return janus_self.base + key_base(1);
}

/* Whether a program may have all of these pages. */
static inline bool is_for_programs(uint64_t start, uint64_t bytes)
{
    return start >= FLAT_START && start < FLAT_END && bytes <= FLAT_END - start &&
           (start + bytes <= library_start() || start >= library_end());
}

/* A page that can be written or run can be read too. */
static inline uint32_t access_for(int protection)
{
    return (protection ? FLAT_READ : 0) | (protection & PROT_WRITE ? FLAT_WRITE : 0) |
           (protection & PROT_EXEC ? FLAT_EXECUTE : 0);
}

/* Takes the result of a call that adds pages, and gives it back. */
static inline long space_gain(struct space *space, long pages)
{
    space->ranges.is_surveyed = false;
    if (pages > 0 && (space->resident += pages) > space->most_resident)
        space->most_resident = space->resident;
    return pages;
}

/* The pages of any span. It keeps the ranges. */
void space_discard(struct space *space, uint64_t start, uint64_t end);

/* Whether RLIMIT_AS and RLIMIT_DATA allow so many more bytes like those of the range. */
bool space_may_grow(const struct space *space, const struct range *like, uint64_t bytes);
/* False for far more than the instance has, unless the program has said that it will not use it. */
bool space_could_fill(const struct range *like, uint64_t bytes);
/* Whether RLIMIT_MEMLOCK allows so many more. */
bool space_may_lock(const struct space *space, uint64_t bytes);

/* Where mmap would put so many bytes, or a negated errno value. */
long space_place(struct space *space, uint64_t address, uint64_t bytes, int flags);
/* In place of whatever is there. 0 or -ENOMEM. */
long space_put_range(struct space *space, struct range range);
long space_clear(struct space *space, uint64_t start, uint64_t end);

/* Sets and clears flags of a piece of a range. */
bool space_mark(struct space *space, struct range piece, unsigned set, unsigned cleared);

/*
 * Makes the running task's pages there, as accesses would; with `access` 0, as their ranges will
 * need them. It gives way. 0; -ENOMEM for a hole or without memory; -EINVAL if a range forbids the
 * access; -EFAULT past a file's end.
 */
long space_populate(uint64_t start, uint64_t end, uint32_t access);

/*
 * Ends a process, and then waits a little or takes its pages. False if the running one has to end,
 * for this or before.
 */
bool shortage_relieve(bool may_wait);
