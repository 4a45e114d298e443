#include "mappings.h"

#include <errno.h>
#include <string.h>

#include "lib/libc/services.h"
#include "ranges.h"

enum {
    /* With a kind, this makes a page's state. Pages may lie behind a mapping that has no access. */
    HAS_PAGES = 1 << 6,
    /* It kept its pages only because it could be read. It may have been written since. */
    WAS_DISCARDED = 1 << 7,
    KIND = HAS_PAGES - 1,
    FIRST_NODES = 24,
    /* Further nodes grow down from a guard page below the mappings, so that the first of both
       share a page of the page table. */
    NODE_AREA_BYTES = (32 << 20) + (64 << 10),
};

static struct ranges ranges;
static uintptr_t node_bytes;
static uint64_t below_peak; /* pages */

struct span janus_mappings_area(void)
{
    return (struct span){janus_self.base + HEAP_AREA + NODE_AREA_BYTES + PAGE_BYTES,
                         janus_self.base + HEAP_AREA_END};
}

static uint32_t page_at(uintptr_t address)
{
    return (address - janus_mappings_area().start) / PAGE_BYTES;
}

static uintptr_t address_of(uint32_t page)
{
    return janus_mappings_area().start + (uintptr_t)page * PAGE_BYTES;
}

static uint64_t pages_in(struct span span)
{
    return (span.end - span.start) / PAGE_BYTES;
}

static const struct ranges *tree(void)
{
    static struct range first_nodes[FIRST_NODES];

    if (!ranges.root) {
        janus_ranges_add_spares(&ranges, first_nodes, FIRST_NODES);
        janus_ranges_init(&ranges, page_at(janus_mappings_area().end));
    }
    return &ranges;
}

static bool have_nodes(uint32_t count)
{
    while (tree()->spare_count < count) {
        uintptr_t page = janus_self.base + HEAP_AREA + NODE_AREA_BYTES - node_bytes - PAGE_BYTES;

        if (node_bytes == NODE_AREA_BYTES || system_map(page, 1) < 0)
            return false;
        node_bytes += PAGE_BYTES;
        janus_ranges_add_spares(&ranges, (struct range *)page, PAGE_BYTES / sizeof(struct range));
    }
    return true;
}

/*
 * A full pool has no page for more nodes, and only an unmapping can end that. So every other change
 * leaves nodes for a few of those.
 */
static bool have_nodes_to_spare(uint32_t count)
{
    return have_nodes(count + 4 * NODES_FOR_A_CHANGE);
}

/* A part of a span that has one state. */
struct piece {
    struct span span;
    unsigned state;
};

static struct piece piece_at(uintptr_t start, uintptr_t limit)
{
    if (start == limit)
        return (struct piece){{limit, limit}, 0};
    const struct range *range = janus_range_at(tree(), page_at(start));
    uintptr_t end = address_of(range->end);

    return (struct piece){{start, end < limit ? end : limit}, range->state};
}

#define FOR_EACH_PIECE(each, whole)                                                                \
    for (struct piece each = piece_at((whole).start, (whole).end);                                 \
         (each).span.start < (whole).end; (each) = piece_at((each).span.end, (whole).end))

static void note(struct span span, unsigned state)
{
    janus_ranges_set(&ranges, page_at(span.start), page_at(span.end), state);
}

uintptr_t janus_mappings_find_free(uintptr_t length)
{
    uint32_t page = 0;

    if (length / PAGE_BYTES > UINT32_MAX ||
        !janus_ranges_find_free(tree(), length / PAGE_BYTES, &page))
        return 0;
    return address_of(page);
}

unsigned janus_mappings_kind(struct span *span)
{
    const struct span whole = *span;
    unsigned kind = piece_at(whole.start, whole.end).state & KIND;

    FOR_EACH_PIECE (piece, whole) {
        if ((piece.state & KIND) != kind)
            break;
        span->end = piece.span.end;
    }
    return kind;
}

bool janus_mappings_are(struct span span, bool mapped)
{
    if (span.start < janus_mappings_area().start || span.end > janus_mappings_area().end)
        return false;
    FOR_EACH_PIECE (piece, span) {
        if ((piece.state != RANGE_FREE) != mapped)
            return false;
    }
    return true;
}

bool janus_mappings_has_page(uintptr_t address)
{
    return janus_range_at(tree(), page_at(address))->state & HAS_PAGES;
}

static void set_access(struct span span, unsigned from, unsigned to)
{
    if ((from ^ to) & ACCESS)
        system_protect(span.start, pages_in(span), to & ACCESS);
}

static bool take_pages(struct span span)
{
    if (system_map(span.start, pages_in(span)) < 0)
        return false;
    below_peak -= below_peak < pages_in(span) ? below_peak : pages_in(span);
    return true;
}

static void return_pages(struct span span)
{
    system_unmap(span.start, pages_in(span));
    below_peak += pages_in(span);
}

uint64_t janus_mappings_below_peak(void)
{
    return below_peak * PAGE_BYTES;
}

/* Puts writable zeros where pages are missing: everywhere or nowhere. It notes nothing. */
static bool back(struct span span)
{
    FOR_EACH_PIECE (piece, span) {
        if (piece.state & HAS_PAGES || take_pages(piece.span))
            continue;
        span.end = piece.span.start;
        FOR_EACH_PIECE (done, span) {
            if (!(done.state & HAS_PAGES))
                return_pages(done.span);
        }
        return false;
    }
    return true;
}

static void give_back(struct span span)
{
    FOR_EACH_PIECE (piece, span) {
        if (piece.state & HAS_PAGES)
            return_pages(piece.span);
    }
}

/* Whether it starts or ends inside a range. */
static bool cuts_a_range(struct span span)
{
    return janus_range_at(tree(), page_at(span.start))->start != page_at(span.start) ||
           janus_range_at(tree(), page_at(span.end) - 1)->end != page_at(span.end);
}

static long replace_without_pages(struct span span, unsigned kind)
{
    if (kind ? !have_nodes_to_spare(NODES_FOR_A_CHANGE)
             : !have_nodes(NODES_FOR_A_CHANGE) && cuts_a_range(span))
        return -ENOMEM;
    give_back(span);
    note(span, kind);
    /* With the pages that came back, for the next unmapping. */
    have_nodes_to_spare(0);
    return 0;
}

long janus_mappings_replace(struct span span, unsigned kind)
{
    if (!(kind & ACCESS))
        return replace_without_pages(span, kind);
    if (!have_nodes_to_spare(NODES_FOR_A_CHANGE) || !back(span))
        return -ENOMEM;
    /* Pages that were there stay, so that another thread never finds a hole. */
    FOR_EACH_PIECE (piece, span) {
        if (piece.state & HAS_PAGES) {
            set_access(piece.span, piece.state, ACCESS);
            memset((void *)piece.span.start, 0, piece.span.end - piece.span.start);
        }
    }
    set_access(span, ACCESS, kind);
    note(span, kind | HAS_PAGES);
    return 0;
}

static bool is_zero(struct span span)
{
    for (const uint64_t *word = (uint64_t *)span.start; word < (uint64_t *)span.end; word++) {
        if (*word)
            return false;
    }
    return true;
}

/* Runtimes give memory back by discarding it and then closing it, as well as the other way round.
 */
static void close_discarded(struct piece piece)
{
    const unsigned kind = piece.state & KIND & ~ACCESS;

    /* No other thread may write behind the search. */
    set_access(piece.span, piece.state, CAN_READ);
    if (is_zero(piece.span)) {
        return_pages(piece.span);
        note(piece.span, kind);
    } else {
        set_access(piece.span, CAN_READ, 0);
        note(piece.span, kind | HAS_PAGES);
    }
}

long janus_mappings_protect(struct span span, unsigned access)
{
    if (!have_nodes_to_spare(NODES_FOR_A_CHANGE) || (access && !back(span)))
        return -ENOMEM;
    FOR_EACH_PIECE (piece, span) {
        if (piece.state & WAS_DISCARDED && !access) {
            close_discarded(piece);
        } else if (piece.state & HAS_PAGES || access) {
            set_access(piece.span, piece.state & HAS_PAGES ? piece.state : ACCESS, access);
            note(piece.span, (piece.state & ~ACCESS) | access | HAS_PAGES);
        }
    }
    return 0;
}

long janus_mappings_discard(struct span span)
{
    const unsigned kind = piece_at(span.start, span.end).state & KIND;

    if (kind & CAN_WRITE)
        memset((void *)span.start, 0, span.end - span.start);
    else if (janus_mappings_replace(span, kind) < 0)
        return -ENOMEM;
    if (kind & ACCESS && have_nodes_to_spare(NODES_FOR_A_CHANGE))
        note(span, kind | HAS_PAGES | WAS_DISCARDED);
    return 0;
}

static long move_pages(struct span from, uintptr_t distance)
{
    FOR_EACH_PIECE (piece, from) {
        if (!(piece.state & HAS_PAGES) ||
            system_move(piece.span.start, piece.span.start + distance, pages_in(piece.span)) >= 0)
            continue;
        from.end = piece.span.start;
        FOR_EACH_PIECE (done, from) {
            if (done.state & HAS_PAGES)
                system_move(done.span.start + distance, done.span.start, pages_in(done.span));
        }
        return -ENOMEM;
    }
    return 0;
}

long janus_mappings_move(struct span from, uintptr_t to)
{
    const uintptr_t distance = to - from.start;
    uint32_t nodes = 2 * NODES_FOR_A_CHANGE;

    FOR_EACH_PIECE (piece, from)
        nodes++;
    if (!have_nodes_to_spare(nodes) || move_pages(from, distance) < 0)
        return -ENOMEM;
    FOR_EACH_PIECE (piece, from)
        note((struct span){piece.span.start + distance, piece.span.end + distance}, piece.state);
    note(from, RANGE_FREE);
    return 0;
}
