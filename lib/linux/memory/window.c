#include "window.h"

#include <string.h>
#include <sys/param.h>

#include "lib/linux/memory.h"
#include "lib/linux/task.h"
#include "pages.h"

enum {
    MAX_PAGES = 1 << 26,
    /* The marks grow down from the first page, so a small instance has one page table for both. */
    MARKS_ROOM = (16 << 20) + (64 << 10),
    MOST_KEPT_BLOCKS = 16,
    MOST_KEPT_PAGES = 48,
    MOST_KEPT_STACKS = 4,
};

/* A bit for each of 64 pages. */
struct marks {
    uint64_t taken;
    uint64_t continued; /* the next page belongs to the same block */
};

enum {
    MARKED_BY_A_PAGE = PAGE_BYTES / sizeof(struct marks) * 64,
};

_Static_assert(MAX_PAGES / MARKED_BY_A_PAGE * PAGE_BYTES <= MARKS_ROOM, "the marks fit");

static uint64_t marked; /* how many pages have marks */
/* Where the searches for a single page and for a longer block start. */
static uint64_t lowest_free, lowest_gap;

static struct block {
    char *first;
    uint64_t pages;
} kept[MOST_KEPT_BLOCKS];
static uint32_t kept_count, kept_pages;

static char *kept_stacks[MOST_KEPT_STACKS];
static uint32_t kept_stack_count;

static char *page_at(uint64_t index)
{
    return (char *)pages_own_start() + MARKS_ROOM + index * PAGE_BYTES;
}

static uint64_t index_of(const void *page)
{
    return ((const char *)page - page_at(0)) / PAGE_BYTES;
}

static struct marks *marks_of(uint64_t index)
{
    return (struct marks *)page_at(0) - 1 - index / 64;
}

static uint64_t bit_of(uint64_t index)
{
    return 1ULL << index % 64;
}

static bool fill(const char *first, uint64_t pages)
{
    const uint64_t end = (uint64_t)first + pages * PAGE_BYTES;
    long added;

    while (pages && (added = pages_fill_absent(FIRST_ROOT, end - pages * PAGE_BYTES, end,
                                               FLAT_READ | FLAT_WRITE)) > 0)
        pages -= added;
    return !pages;
}

static bool mark_up_to(uint64_t end)
{
    for (; marked < end; marked += MARKED_BY_A_PAGE) {
        reserves_recount();
        if (end > MAX_PAGES || !fill((void *)page_floor((uint64_t)marks_of(marked)), 1))
            return false;
    }
    return true;
}

/* The first page from that one on which is taken, or free; but no further than `end`. */
static uint64_t next_that_is(bool taken, uint64_t index, uint64_t end)
{
    for (; index < MIN(end, marked); index = (index | 63) + 1) {
        const uint64_t word = marks_of(index)->taken, bits = (taken ? word : ~word) >> index % 64;

        if (bits)
            return MIN(index + __builtin_ctzll(bits), end);
    }
    return taken ? end : index;
}

static uint64_t find_gap(uint64_t pages)
{
    uint64_t *hint = pages == 1 ? &lowest_free : &lowest_gap;

    for (uint64_t end = *hint;;) {
        const uint64_t start = next_that_is(false, end, MAX_PAGES);

        end = next_that_is(true, start, start + pages);
        if (end == start + pages)
            return *hint = start;
    }
}

void window_discard(void *first, uint64_t pages)
{
    const uint64_t start = index_of(first);

    pages_discard(FIRST_ROOT, (uint64_t)first, (uint64_t)page_at(start + pages));
    for (uint64_t index = start; index < start + pages; index++) {
        marks_of(index)->taken &= ~bit_of(index);
        marks_of(index)->continued &= ~bit_of(index);
    }
    lowest_free = MIN(lowest_free, start);
    lowest_gap = pages > 1 ? MIN(lowest_gap, start) : lowest_gap;
}

/* The first `guards` of them get no memory. */
static char *take_new(uint64_t pages, uint64_t guards, enum claimant claimant)
{
    if (pages > MAX_PAGES || !reserves_allow(claimant, pages + pages / 512 + PAGE_WITH_NODES))
        return NULL;
    const uint64_t start = find_gap(pages), end = start + pages;

    if (!mark_up_to(end))
        return NULL;
    for (uint64_t index = start; index < end; index++) {
        marks_of(index)->taken |= bit_of(index);
        marks_of(index)->continued |= index + 1 < end ? bit_of(index) : 0;
    }
    if (fill(page_at(start + guards), pages - guards))
        return page_at(start);
    window_discard(page_at(start), pages);
    return NULL;
}

void *window_take_fresh(enum claimant claimant)
{
    return take_new(1, 0, claimant);
}

static struct block stop_keeping(uint32_t place)
{
    const struct block block = kept[place];

    memmove(&kept[place], &kept[place + 1], (--kept_count - place) * sizeof *kept);
    kept_pages -= block.pages;
    return block;
}

static void discard_oldest(void)
{
    const struct block block = stop_keeping(0);

    window_discard(block.first, block.pages);
}

void *window_take(uint64_t pages, bool zeroed)
{
    for (uint32_t place = kept_count; place--;) {
        if (kept[place].pages == pages)
            return memset(stop_keeping(place).first, 0, zeroed ? pages * PAGE_BYTES : 0);
    }
    return take_new(pages, 0, FOR_LIBRARY);
}

void window_give(void *first)
{
    uint64_t pages = 1;

    for (uint64_t index = index_of(first); marks_of(index)->continued & bit_of(index); index++)
        pages++;
    if (pages > MOST_KEPT_PAGES / 2) {
        window_discard(first, pages);
        return;
    }
    while (kept_count == MOST_KEPT_BLOCKS || kept_pages + pages > MOST_KEPT_PAGES)
        discard_oldest();
    kept[kept_count++] = (struct block){first, pages};
    kept_pages += pages;
}

void *memory_take_stack(void)
{
    if (kept_stack_count)
        return kept_stacks[--kept_stack_count];
    char *guard = take_new(1 + TASK_PAGES, 1, FOR_TASKS);

    return guard ? guard + PAGE_BYTES : NULL;
}

static void discard_stack(char *stack)
{
    window_discard(stack - PAGE_BYTES, 1 + TASK_PAGES);
}

void memory_give_stack(void *stack)
{
    if (kept_stack_count < MOST_KEPT_STACKS)
        kept_stacks[kept_stack_count++] = stack;
    else
        discard_stack(stack);
}

bool window_trim(void)
{
    const bool has_kept = kept_count || kept_stack_count;

    while (kept_count)
        discard_oldest();
    while (kept_stack_count)
        discard_stack(kept_stacks[--kept_stack_count]);
    return has_kept;
}
