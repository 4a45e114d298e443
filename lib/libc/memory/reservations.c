/* The area is a row of slots, each after a page that is never backed. Slots keep their size. */
#include <string.h>

#include "pages.h"

enum page_state {
    IN_SLOT = 1 << 0,
    BACKED = 1 << 1,
    RESERVED = 1 << 2,
    OPEN = 1 << 3,
};

static size_t page_at(const struct reservations *area, uintptr_t address)
{
    return (address - area->start) / PAGE_BYTES;
}

static uintptr_t address_of(const struct reservations *area, size_t page)
{
    return area->start + page * PAGE_BYTES;
}

static void mark(struct reservations *area, size_t first, size_t pages, unsigned flags)
{
    for (size_t page = first; page < first + pages; page++)
        area->states[page] |= flags;
}

/* How many pages in a row, from `first` and below `limit`, have these of the flags in `mask`. */
static size_t run_length(const struct reservations *area, size_t first, size_t limit, unsigned mask,
                         unsigned flags)
{
    size_t page = first;

    while (page < limit && (area->states[page] & mask) == flags)
        page++;
    return page - first;
}

/* The first page of the smallest wholly free slot that is large enough, or 0. */
static size_t find_slot(const struct reservations *area, size_t pages)
{
    size_t best = 0, best_size = SIZE_MAX;

    for (size_t first = 1; first < area->used && best_size != pages;) {
        size_t size = run_length(area, first, area->used, IN_SLOT, IN_SLOT);

        if (size >= pages && size < best_size &&
            run_length(area, first, first + size, RESERVED, 0) == size) {
            best = first;
            best_size = size;
        }
        first += size + 1;
    }
    return best;
}

static size_t add_slot(struct reservations *area, size_t pages)
{
    size_t first = area->used + 1;
    size_t table = (first + pages + PAGE_BYTES - 1) & -(size_t)PAGE_BYTES;

    if (first + pages > page_at(area, area->end))
        return 0;
    if (table > area->states_backed) {
        if (!janus_back_pages((uintptr_t)area->states + area->states_backed,
                              table - area->states_backed))
            return 0;
        area->states_backed = table;
    }
    area->used = first + pages;
    mark(area, first, pages, IN_SLOT);
    return first;
}

uintptr_t janus_reserve(struct reservations *area, size_t length)
{
    size_t pages = length / PAGE_BYTES;
    size_t first = find_slot(area, pages);

    if (!first)
        first = add_slot(area, pages);
    if (!first)
        return 0;
    mark(area, first, pages, RESERVED);
    return address_of(area, first);
}

uintptr_t janus_reserve_spare(struct reservations *area, size_t length)
{
    size_t pages = length / PAGE_BYTES;

    for (size_t first = 1; first < area->used;) {
        size_t spare = run_length(area, first, area->used, BACKED | RESERVED, BACKED);

        if (spare >= pages) {
            mark(area, first, pages, RESERVED | OPEN);
            return (uintptr_t)memset((void *)address_of(area, first), 0, length);
        }
        first += spare + 1;
    }
    return 0;
}

bool janus_reserved_holds(const struct reservations *area, uintptr_t start, size_t length)
{
    size_t first = page_at(area, start), pages = length / PAGE_BYTES;

    return start >= area->start && first + pages <= area->used &&
           run_length(area, first, first + pages, RESERVED, RESERVED) == pages;
}

bool janus_reserved_open(struct reservations *area, uintptr_t start, size_t length)
{
    size_t limit = page_at(area, start + length);

    for (size_t page = page_at(area, start); page < limit;) {
        unsigned state = area->states[page] & (BACKED | OPEN);
        size_t pages = run_length(area, page, limit, BACKED | OPEN, state);

        if (state == BACKED)
            memset((void *)address_of(area, page), 0, pages * PAGE_BYTES);
        else if (state == 0 && !janus_back_pages(address_of(area, page), pages * PAGE_BYTES))
            return false;
        mark(area, page, pages, BACKED | OPEN);
        page += pages;
    }
    return true;
}

size_t janus_reserved_opened(const struct reservations *area, uintptr_t start, size_t length)
{
    size_t bytes = 0;

    for (size_t page = page_at(area, start); page < page_at(area, start + length); page++)
        bytes += area->states[page] & OPEN ? PAGE_BYTES : 0;
    return bytes;
}

size_t janus_reserved_unused(const struct reservations *area)
{
    size_t bytes = 0;

    for (size_t page = 0; page < area->used; page++)
        bytes += (area->states[page] & (BACKED | RESERVED)) == BACKED ? PAGE_BYTES : 0;
    return bytes;
}

void janus_reserved_release(struct reservations *area, uintptr_t start, size_t length)
{
    if (start + length <= area->start)
        return;
    size_t limit = page_at(area, start + length);

    for (size_t page = start > area->start ? page_at(area, start) : 0;
         page < limit && page < area->used; page++)
        area->states[page] &= ~(RESERVED | OPEN);
}
