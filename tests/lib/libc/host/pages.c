/*
 * Random operations on both page allocators, checked against a model with an entry for each page.
 * Pages that are not backed are inaccessible here too, so a stray access crashes.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "lib/libc/memory/pages.h"
#include "tests/lib/libc/check.h"

enum {
    HALF = 1024, /* pages: the heap's, and after them the reservations' */
    STEPS = 4000,
};

static const size_t PAGE = PAGE_BYTES;

static struct page {
    bool backed, taken, open;
    unsigned char fill;
} model[2 * HALF];

static unsigned char *memory;
static size_t pool;
static unsigned backing_calls;
static struct heap heap;
static struct reservations reservations;

static size_t below(size_t limit)
{
    return (size_t)random() % limit;
}

static uintptr_t address_of(size_t page)
{
    return (uintptr_t)memory + page * PAGE;
}

static size_t page_at(uintptr_t address)
{
    CHECK(address >= address_of(0) && address < address_of(2 * (size_t)HALF) && !(address % PAGE));
    return (address - address_of(0)) / PAGE;
}

bool janus_back_pages(uintptr_t start, size_t length)
{
    size_t first = page_at(start), pages = length / PAGE;

    backing_calls++;
    CHECK(pages > 0 && first + pages <= (first < HALF ? HALF : 2 * HALF));
    if (pages > pool)
        return false;
    pool -= pages;
    for (size_t page = first; page < first + pages; page++) {
        CHECK(!model[page].backed);
        model[page].backed = true;
    }
    return mprotect((void *)start, length, PROT_READ | PROT_WRITE) == 0;
}

static void expect_fill(size_t page)
{
    unsigned char expected[PAGE_BYTES];

    memset(expected, model[page].fill, PAGE);
    CHECK(memcmp((void *)address_of(page), expected, PAGE) == 0);
}

/* A page that was not open holds zeros. One that was has kept its bytes. */
static void use(size_t page)
{
    expect_fill(page);
    model[page].open = true;
    model[page].fill = 1 + below(255);
    memset((void *)address_of(page), model[page].fill, PAGE);
}

static void claim(uintptr_t start, size_t pages, bool open)
{
    for (size_t page = page_at(start); pages-- > 0; page++) {
        CHECK(!model[page].taken);
        model[page].taken = true;
        if (open)
            use(page);
    }
}

static bool has_spare_run(size_t first, size_t limit, size_t pages)
{
    size_t run = 0;

    for (size_t page = first; page < limit && run < pages; page++)
        run = model[page].backed && !model[page].taken ? run + 1 : 0;
    return run == pages;
}

static size_t count_taken(size_t first, size_t pages)
{
    size_t count = 0;

    for (size_t page = first; page < first + pages; page++)
        count += model[page].taken;
    return count;
}

static void take(size_t pages)
{
    bool fits = has_spare_run(0, HALF, pages);
    unsigned calls = backing_calls;
    uintptr_t start = janus_heap_take(&heap, pages * PAGE);

    CHECK(!fits || (start && backing_calls == calls));
    CHECK(start || pool < pages || heap.backed + pages * PAGE > heap.end);
    if (start)
        claim(start, pages, true);
}

static void extend(size_t first, size_t pages)
{
    if (first == 0 || first >= HALF || !model[first - 1].taken)
        return;
    if (janus_heap_extend(&heap, address_of(first), pages * PAGE))
        claim(address_of(first), pages, true);
    else
        CHECK(first + pages > HALF || !has_spare_run(first, first + pages, pages));
}

static void reserve(size_t pages)
{
    uintptr_t start = janus_reserve(&reservations, pages * PAGE);

    if (start) {
        claim(start, pages, false);
        CHECK(page_at(start) - 1 > HALF && !model[page_at(start) - 1].backed);
    }
}

static void take_spare(size_t pages)
{
    bool fits = has_spare_run(HALF + 1, 2 * (size_t)HALF, pages);
    unsigned calls = backing_calls;
    uintptr_t start = janus_reserve_spare(&reservations, pages * PAGE);

    CHECK((start != 0) == fits && backing_calls == calls);
    if (start)
        claim(start, pages, true);
}

static void open_if_held(size_t first, size_t pages)
{
    bool held = count_taken(first, pages) == pages;
    uintptr_t start = address_of(first);

    CHECK(janus_heap_holds(&heap, start, pages * PAGE) == (held && first < HALF));
    CHECK(janus_reserved_holds(&reservations, start, pages * PAGE) == (held && first > HALF));
    if (!held || first < HALF)
        return;
    bool opened = janus_reserved_open(&reservations, start, pages * PAGE);
    CHECK(opened || pool < pages);
    for (size_t page = first; page < first + pages; page++) {
        if (janus_reserved_opened(&reservations, address_of(page), PAGE))
            use(page);
        else
            CHECK(!opened && !model[page].open);
    }
}

static void release(size_t first, size_t pages)
{
    for (size_t page = first; page < first + pages; page++) {
        if (model[page].open)
            expect_fill(page);
        model[page] = (struct page){.backed = model[page].backed};
    }
    janus_heap_release(&heap, address_of(first), pages * PAGE);
    janus_reserved_release(&reservations, address_of(first), pages * PAGE);
}

static void step(void)
{
    size_t pages = 1 + below(below(4) ? 6 : 60);
    size_t first = below(2 * (size_t)HALF - pages + 1);

    switch (below(10)) {
    case 0:
        take(pages);
        break;
    case 1:
        extend(first, pages);
        break;
    case 2:
        reserve(pages);
        break;
    case 3:
        take_spare(pages);
        break;
    case 4:
    case 5:
    case 6:
        open_if_held(first, pages);
        break;
    default:
        release(first, pages);
    }
}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    srandom(strtoul(arguments[1], NULL, 10));
    memory = mmap(NULL, 2 * PAGE * HALF, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    heap = heap_over(address_of(0), address_of(HALF));
    reservations = reservations_over(address_of(HALF), address_of(2 * (size_t)HALF));
    pool = 100 + below(2 * (size_t)HALF);

    for (int i = 0; i < STEPS; i++)
        step();

    /* Freed, all that was ever backed is one run again; and a reservation repeats at no cost. */
    release(0, 2 * (size_t)HALF);
    pool = 0;
    CHECK(janus_heap_take(&heap, heap.backed - heap.start) == heap.start);
    uintptr_t slot = janus_reserve(&reservations, PAGE);
    janus_reserved_release(&reservations, slot, PAGE);
    CHECK(slot && janus_reserve(&reservations, PAGE) == slot);
    puts("agreed");
    return 0;
}
