/* What is mapped where in the flat space. Each operation takes time in the log of their number. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_RANGES = 65530, /* as Linux has it */
};

struct range {
    uint64_t start;
    uint64_t end;
    uint64_t file;  /* where the contents of `start` lie in the file area, or 0 for zeros */
    int protection; /* PROT_ flags */
};

/* The first range that ends above the address, or NULL. It lasts until the next change. */
const struct range *ranges_from(uint64_t address);

/* The range that holds the address, or NULL. */
static inline const struct range *ranges_at(uint64_t address)
{
    const struct range *range = ranges_from(address);

    return range && range->start <= address ? range : NULL;
}

static inline bool ranges_are_free(uint64_t start, uint64_t end)
{
    const struct range *range = ranges_from(start);

    return !range || range->start >= end;
}

/* The part of a range between two addresses in it. */
static inline struct range range_part(const struct range *range, uint64_t start, uint64_t end)
{
    uint64_t file = range->file ? range->file + (start - range->start) : 0;

    return (struct range){start, end, file, range->protection};
}

/* The highest place between the two addresses with so many free bytes, or 0. */
uint64_t ranges_find_room(uint64_t bytes, uint64_t lowest, uint64_t highest);

/* Both replace what was there. False, with nothing changed, without memory or past MAX_RANGES. */
bool ranges_put(struct range range);
bool ranges_clear(uint64_t start, uint64_t end);
