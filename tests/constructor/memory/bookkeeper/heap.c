#include "../probe.h"
#include "suites.h"
#include "tests/kernel/dice.h"

enum {
    /* Islands of pages, which straddle the borders of leaf nodes and of the nodes above. */
    ISLANDS = 3,
    ISLAND_PAGES = 80,
    PAGES = ISLANDS * ISLAND_PAGES,
    NODE_PAGES = 512,
    STEPS = 1500,
};

static struct page {
    bool is_mapped;
    uint32_t access;
    uint64_t value;
} model[PAGES];

static uint64_t dice;

static uint64_t index_of(uint64_t page)
{
    static const uint64_t borders[ISLANDS] = {NODE_PAGES, 2 * NODE_PAGES, NODE_PAGES * NODE_PAGES};

    return borders[page / ISLAND_PAGES] - ISLAND_PAGES / 2 + page % ISLAND_PAGES;
}

static uint64_t modelled_pages(void)
{
    uint64_t count = 0;
    uint64_t last = UINT64_MAX;

    for (uint64_t page = 0; page < PAGES; page++) {
        const uint64_t node = index_of(page) / NODE_PAGES;

        if (model[page].is_mapped)
            count += 1 + (node != last) + (node / NODE_PAGES != last / NODE_PAGES);
        last = model[page].is_mapped ? node : last;
    }
    return count;
}

static bool is_empty(uint64_t first, uint64_t count)
{
    while (count && !model[first + count - 1].is_mapped)
        count--;
    return !count;
}

static void map(uint64_t first, uint64_t count)
{
    const bool fits = is_empty(first, count);

    CHECK(system_map(page_address(index_of(first)), count) == (fits ? 0 : -EEXIST));
    for (uint64_t page = first; fits && page < first + count; page++) {
        model[page] = (struct page){true, SYSTEM_ACCESS_READ_AND_WRITE, 0};
        /* The kernel treats pages that nothing has touched differently. */
        if (below(&dice, 3)) {
            CHECK(*page_word(index_of(page)) == 0);
            *page_word(index_of(page)) = model[page].value = roll(&dice);
        }
    }
}

static uint64_t place_for(uint64_t count)
{
    return below(&dice, ISLANDS) * ISLAND_PAGES + below(&dice, ISLAND_PAGES - count + 1);
}

static void change(uint64_t first, uint64_t count)
{
    const uint64_t address = page_address(index_of(first));
    const uint64_t choice = below(&dice, 4);
    const uint64_t to = place_for(count);
    const uint32_t access = ONE_OF(&dice, 0, SYSTEM_ACCESS_READ, SYSTEM_ACCESS_READ_AND_WRITE);

    if (choice == 0) {
        CHECK(system_protect(address, count, access) == 0);
        for (uint64_t page = first; page < first + count; page++)
            model[page].access = access;
        return;
    }
    if (choice == 1 && is_empty(to, count) && (to >= first + count || first >= to + count)) {
        CHECK(system_move(address, page_address(index_of(to)), count) == 0);
        memcpy(&model[to], &model[first], count * sizeof *model);
    } else {
        CHECK(system_unmap(address, count) == 0);
    }
    memset(&model[first], 0, count * sizeof *model);
}

static void check_page(uint64_t page)
{
    const uint32_t access = model[page].is_mapped ? model[page].access : 0;
    volatile uint64_t *word = page_word(index_of(page));

    CHECK(faults(word, false) == !access);
    CHECK(faults(word, true) == (access != SYSTEM_ACCESS_READ_AND_WRITE));
    CHECK(!access || *word == model[page].value);
}

static void random_changes_keep_contents_access_and_count(void)
{
    catch_faults();
    const uint64_t before = free_pages();

    dice = number("seed");
    for (int step = 0; step < STEPS; step++) {
        const uint64_t count = 1 + below(&dice, ONE_OF(&dice, 4, ISLAND_PAGES));

        (below(&dice, 2) ? map : change)(place_for(count), count);
        CHECK(free_pages() == before - modelled_pages());
        for (int i = 0; i < 4; i++)
            check_page(below(&dice, PAGES));
    }
    CHECK(system_unmap(page_address(0), 1 << 20) == 0 && free_pages() == before);
}

static void the_last_page_can_be_had_and_a_refusal_costs_nothing(void)
{
    const uint64_t before = free_pages();
    const uint64_t most = before - 1 - (before + NODE_PAGES - 1) / NODE_PAGES;

    CHECK(system_map(page_address(0), most + 1) == -ENOMEM && free_pages() == before);
    CHECK(system_map(page_address(0), most) == 0 && free_pages() == 0);
    for (uint64_t page = 0; page < most; page++)
        *page_word(page) = page;
    /* One more node is there, and two are needed. */
    CHECK(system_unmap(page_address(0), 1) == 0);
    CHECK(system_move(page_address(1), page_address(8ULL * NODE_PAGES - 1), 2) == -ENOMEM);
    CHECK(free_pages() == 1 && *page_word(1) == 1 && *page_word(2) == 2);
    CHECK(system_unmap(page_address(0), most) == 0 && free_pages() == before);
}

static void only_the_heap_and_own_data_can_be_changed(void)
{
    static _Alignas(PAGE_BYTES) uint64_t data[PAGE_BYTES / sizeof(uint64_t)];
    const uint64_t base = janus_self.base;
    const uint64_t others[] = {base,
                               base + HEAP_AREA - PAGE_BYTES,
                               base + HEAP_AREA_END,
                               (uintptr_t)&others & -PAGE_BYTES,
                               base + REGION_AREA,
                               base + HEAP_AREA + key_base(1)};

    for (const uint64_t *address = others; address < others + COUNT(others); address++) {
        CHECK(system_unmap(*address, 1) == -EINVAL);
        CHECK(system_protect(*address, 1, 0) == -EPERM);
        CHECK(system_move(*address, page_address(0), 1) == -EINVAL);
        CHECK(system_move(page_address(0), *address, 1) == -EINVAL);
    }
    CHECK(system_unmap(page_address(0) + 8, 1) == -EINVAL);
    CHECK(system_unmap(page_address(0), 1ULL << 52 | 1) == -EINVAL);
    CHECK(system_protect(page_address(0) + 8, 1, 0) == -EINVAL);
    CHECK(system_protect(page_address(0), 1, 4 | SYSTEM_ACCESS_READ) == -EINVAL);
    CHECK(system_move(page_address(0), page_address(1), 2) == -EINVAL);
    CHECK(system_move(page_address(1), page_address(0), 2) == -EINVAL);

    catch_faults();
    CHECK(system_unmap((uintptr_t)data, 1) == -EINVAL);
    CHECK(system_protect((uintptr_t)data, 1, SYSTEM_ACCESS_READ) == 0 && faults(data, true));
    CHECK(system_protect((uintptr_t)data, 1, SYSTEM_ACCESS_READ_AND_WRITE) == 0);
    CHECK(!faults(data, true));
}

void test_heap(void)
{
    CASE(random_changes_keep_contents_access_and_count);
    CASE(the_last_page_can_be_had_and_a_refusal_costs_nothing);
    CASE(only_the_heap_and_own_data_can_be_changed);
}
