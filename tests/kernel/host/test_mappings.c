/* The steps that map, share, protect and unmap. The ledger counts every page after each case. */
#include <string.h>

#include "directed.h"

#define NEW_BASE key_base(FREE_KEY)

static uint64_t entry_at(uint64_t address)
{
    const uint64_t *entry = paging_entry(held(SPACE)->page_table, address, 1, NULL);

    return entry ? *entry : 0;
}

static uint64_t frame_at(uint64_t address)
{
    return entry_at(address) & PAGE_ADDRESS;
}

static void map_pages(uint64_t address, uint64_t pages, uint64_t memory)
{
    for (uint64_t i = 0; i < pages; i++)
        DONE(SYS_PAGE_TABLE_MAP, SPACE, page_at(address, i), 1, memory);
}

static uint64_t worlds_frame(uint64_t index)
{
    return CALL(SYS_PAGE_TABLE_ADDRESS, ROOT_SPACE, page_at(FRAMES_BASE, index));
}

static void a_step_fills_a_few_empty_entries_of_one_node(void)
{
    const uint64_t last = page_at(CLIENT_BASE, NODE_ENTRIES - 1);

    CHECK(CALL(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, 100, MEMORY) == 2);
    CHECK(CALL(SYS_PAGE_TABLE_MAP, SPACE, last, 2, MEMORY) == 1);
    REFUSED(IN_USE, SYS_PAGE_TABLE_MAP, SPACE, last - PAGE_BYTES, 2, MEMORY);
    CHECK(CALL(SYS_PAGE_TABLE_MAP, SPACE, NEW_BASE, 100, MEMORY) == 1);
    CHECK(hardware.forgotten_pages == 0 && !other_core.cpu.disowns_all);
}

static void nodes_come_with_the_first_page_and_go_with_the_last(void)
{
    const uint64_t next_node = page_at(NEW_BASE, NODE_ENTRIES);

    make_small_memory(3);
    REFUSED(OUT_OF_MEMORY, SYS_PAGE_TABLE_MAP, SPACE, NEW_BASE, 1, SMALL);
    make_small_memory(7);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, NEW_BASE, 1, SMALL);
    map_pages(next_node, 2, SMALL);
    DONE(SYS_PAGE_TABLE_UNMAP, SPACE, next_node, 1);
    CHECK(CALL(SYS_MEMORY_FREE, SMALL) == 1);
    DONE(SYS_PAGE_TABLE_UNMAP, SPACE, next_node + PAGE_BYTES, 1);
    CHECK(CALL(SYS_MEMORY_FREE, SMALL) == 3);
    DONE(SYS_PAGE_TABLE_UNMAP, SPACE, NEW_BASE, 1);
    CHECK(CALL(SYS_MEMORY_FREE, SMALL) == 7);
}

static void a_root_and_a_lasting_node_stay_when_they_are_empty(void)
{
    DONE(SYS_PAGE_TABLE_CREATE, MEMORY, NEW);
    DONE(SYS_PAGE_TABLE_MAP, NEW, NEW_BASE, 1, UNUSED);
    DONE(SYS_PAGE_TABLE_UNMAP, NEW, NEW_BASE, 1);
    CHECK(CALL(SYS_MEMORY_FREE, UNUSED) == UNUSED_PAGES);
    DONE(SYS_PAGE_TABLE_EXTEND, UNUSED, NEW, NEW_BASE, 2);
    DONE(SYS_PAGE_TABLE_MAP, NEW, NEW_BASE, 1, UNUSED);
    DONE(SYS_PAGE_TABLE_UNMAP, NEW, NEW_BASE, 1);
    CHECK(CALL(SYS_MEMORY_FREE, UNUSED) == UNUSED_PAGES - 2);
    /* And so does one of boot's. */
    CHECK(CALL(SYS_PAGE_TABLE_UNMAP, ROOT_SPACE, FRAMES_BASE, FRAMES) == FRAMES);
}

static void a_shared_frame_goes_back_to_its_payer_with_its_last_mapping(void)
{
    make_small_memory(1);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, 1, SMALL);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, SERVER_BASE | MAP_SHARE, 1, SMALL, SPACE, CLIENT_BASE);
    CHECK(frame_at(SERVER_BASE) == frame_at(CLIENT_BASE));
    REFUSED(OUT_OF_MEMORY, SYS_PAGE_TABLE_MAP, SPACE, NEW_BASE | MAP_SHARE, 1, SMALL, SPACE,
            CLIENT_BASE);
    DONE(SYS_PAGE_TABLE_UNMAP, SPACE, CLIENT_BASE, 1);
    CHECK(CALL(SYS_MEMORY_FREE, SMALL) == 0);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, SERVER_BASE | MAP_REPLACE, 2, MEMORY);
    CHECK(CALL(SYS_MEMORY_FREE, SMALL) == 1);
}

static void sharing_follows_the_source_or_repeats_its_first_page(void)
{
    CHECK(CALL(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE | MAP_SHARE, 9, FROM_FRAME(1)) == FRAMES - 1);
    CHECK(frame_at(page_at(CLIENT_BASE, 2)) == worlds_frame(3));
    CHECK(CALL(SYS_PAGE_TABLE_MAP, SPACE, SERVER_BASE | MAP_SHARE, 9, FROM_FRAME(FRAMES)) == 9);
    CHECK(!entry_at(SERVER_BASE));
    const long shared =
        CALL(SYS_PAGE_TABLE_MAP, SPACE, SERVER_BASE | MAP_SHARE | MAP_REPEAT, 99, FROM_FRAME(2));
    CHECK(shared >= MAX_PAGES_PER_CALL / 2 && shared < MAX_PAGES_PER_CALL);
    CHECK(frame_at(page_at(SERVER_BASE, shared - 1)) == worlds_frame(2));
    /* A step that makes nodes does less besides. */
    CHECK(CALL(SYS_PAGE_TABLE_MAP, SPACE, NEW_BASE | MAP_SHARE | MAP_REPEAT, 99, FROM_FRAME(2)) ==
          1);
}

static void protect_keeps_the_frame_and_sharing_can_keep_the_access(void)
{
    DONE(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE | MAP_SHARE | MAP_WRITABLE, 3, FROM_FRAME(0));
    CHECK(CALL(SYS_PAGE_TABLE_PROTECT, SPACE, page_at(CLIENT_BASE, 1), 9) == 2);
    CHECK(CALL(SYS_PAGE_TABLE_PROTECT, SPACE, page_at(CLIENT_BASE, 2) | MAP_NO_ACCESS, 1) == 1);
    CHECK(CALL(SYS_PAGE_TABLE_PROTECT, SPACE, page_at(CLIENT_BASE, 3) | MAP_WRITABLE, 9) == 9);
    CHECK(!entry_at(page_at(CLIENT_BASE, 3)));
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_ADDRESS, SPACE, page_at(CLIENT_BASE, 2));
    REFUSED(IN_USE, SYS_PAGE_TABLE_MAP, SPACE, page_at(CLIENT_BASE, 2), 1, MEMORY);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, SERVER_BASE | MAP_SHARE | MAP_SAME_ACCESS | MAP_EXECUTABLE, 3,
         MEMORY, SPACE, CLIENT_BASE);
    for (uint64_t i = 0; i < 3; i++) {
        const uint64_t access[] = {PAGE_PRESENT | PAGE_WRITABLE, PAGE_PRESENT, 0};

        CHECK((entry_at(page_at(SERVER_BASE, i)) & (PAGE_ADDRESS | PAGE_ACCESS)) ==
              (worlds_frame(i) | access[i] | PAGE_NO_EXECUTE));
    }
    DONE(SYS_PAGE_TABLE_MAP, SPACE, NEW_BASE | MAP_SHARE, 1, FROM_FRAME(0));
    CHECK(!(entry_at(NEW_BASE) & PAGE_WRITABLE));
}

static void a_copy_is_a_frame_of_its_own(void)
{
    ram[worlds_frame(3) + PAGE_BYTES - 1] = 7;
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE | MAP_COPY, 1, FROM_FRAME(FRAMES));
    CHECK(CALL(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE | MAP_COPY | MAP_REPEAT, 9, FROM_FRAME(2)) ==
          2);
    CHECK(CALL(SYS_PAGE_TABLE_MAP, SPACE, SERVER_BASE | MAP_COPY | MAP_REPEAT, 9, FROM_FRAME(3)) ==
          1);
    for (uint64_t i = 0; i < 2; i++) {
        CHECK(frame_at(page_at(CLIENT_BASE, i)) != worlds_frame(2 + i));
        CHECK(!memcmp(ram + frame_at(page_at(CLIENT_BASE, i)), ram + worlds_frame(2 + i),
                      PAGE_BYTES));
    }
}

static void unmapping_passes_over_holes_quickly_and_no_page(void)
{
    const uint64_t pages = 100ULL << 18;
    const uint64_t mapped[] = {0, 2, 511, 512, 1 << 18, pages - 1, pages};
    uint64_t steps = 0;

    for (size_t i = 0; i < COUNT(mapped); i++)
        DONE(SYS_PAGE_TABLE_MAP, SPACE, page_at(NEW_BASE, mapped[i]), 1, UNUSED);
    uint64_t done = 1;
    for (; done < pages && steps < 30; steps++)
        done += CALL(SYS_PAGE_TABLE_UNMAP, SPACE, page_at(NEW_BASE, done), pages - done);
    CHECK(done == pages);
    for (size_t i = 0; i < COUNT(mapped); i++)
        CHECK(!entry_at(page_at(NEW_BASE, mapped[i])) == (mapped[i] && mapped[i] < pages));
}

static void a_frame_that_nothing_has_touched_is_not_zeroed_again(void)
{
    DONE(SYS_PAGE_TABLE_MAP, SPACE, NEW_BASE | LEFT_UNTOUCHED, 1, FREE_MEMORY);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, page_at(NEW_BASE, 1), 2, FREE_MEMORY);
    /* The nodes have been walked. */
    for (unsigned level = 2; level <= ROOT_LEVEL; level++)
        *paging_entry(held(SPACE)->page_table, NEW_BASE, level, NULL) |= PAGE_ACCESSED;
    DONE(SYS_PAGE_TABLE_UNMAP, SPACE, NEW_BASE, 3);
    hardware.zeroed_pages = 0;
    DONE(SYS_PAGE_TABLE_MAP, SPACE, SERVER_BASE | MAP_COPY, 1, FREE_MEMORY, ROOT_SPACE,
         FRAMES_BASE);
    CHECK(CALL(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, 4, FREE_MEMORY) == 4);
    CHECK(hardware.zeroed_pages == 0);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, page_at(CLIENT_BASE, 4), 2, FREE_MEMORY);
    CHECK(hardware.zeroed_pages == 2);
}

/* The ledger checks that all pages which the kernel takes for blank are. */
static void a_frame_is_not_blank_once_anything_may_have_written_it(void)
{
    const uint64_t flags = MAP_WRITABLE | LEFT_UNTOUCHED;

    map_pages(CLIENT_BASE | flags, 3, FREE_MEMORY);
    DONE(SYS_PAGE_TABLE_COPY, SPACE, CLIENT_BASE, ROOT_SPACE, FRAMES_BASE, 1);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, SERVER_BASE | MAP_SHARE | MAP_WRITABLE, 1, MEMORY, SPACE,
         page_at(CLIENT_BASE, 1));
    ram[frame_at(SERVER_BASE)] = 1;
    ledger_check();
    DONE(SYS_PAGE_TABLE_UNMAP, SPACE, SERVER_BASE, 1);
    DONE(SYS_CORE_SET_SCHEDULER, CORE, ROOT_THREAD, SPACE, page_at(CLIENT_BASE, 2));
    DONE(SYS_PAGE_TABLE_MAP, SPACE, page_at(CLIENT_BASE, 3) | MAP_COPY, 1, FREE_MEMORY, ROOT_SPACE,
         FRAMES_BASE);
    ledger_check();
    CHECK(CALL(SYS_PAGE_TABLE_UNMAP, SPACE, CLIENT_BASE, 4) == 4);
    map_pages(CLIENT_BASE | flags, 1, FREE_MEMORY);
    ram[CALL(SYS_PAGE_TABLE_ADDRESS, SPACE, CLIENT_BASE)] = 1;
    CHECK(CALL(SYS_PAGE_TABLE_UNMAP, SPACE, CLIENT_BASE, 1) == 1);
    ledger_check();
}

static void a_step_does_little_even_where_it_is_cheap(void)
{
    const uint64_t pages = MAX_PAGES_PER_CALL + 1;

    map_pages(CLIENT_BASE | LEFT_UNTOUCHED, pages, FREE_MEMORY);
    CHECK(CALL(SYS_PAGE_TABLE_UNMAP, SPACE, CLIENT_BASE, pages) == MAX_PAGES_PER_CALL);
    /* Only blank pages have come back, and a copy is no less work for that. */
    CHECK(CALL(SYS_PAGE_TABLE_MAP, SPACE, SERVER_BASE | MAP_COPY, FRAMES, FREE_MEMORY, ROOT_SPACE,
               FRAMES_BASE) == 2);
    CHECK(CALL(SYS_PAGE_TABLE_PROTECT, SPACE, page_at(CLIENT_BASE, pages - 1), pages) == 1);
}

void test_mappings(void)
{
    TEST(a_step_fills_a_few_empty_entries_of_one_node);
    TEST(nodes_come_with_the_first_page_and_go_with_the_last);
    TEST(a_root_and_a_lasting_node_stay_when_they_are_empty);
    TEST(a_shared_frame_goes_back_to_its_payer_with_its_last_mapping);
    TEST(sharing_follows_the_source_or_repeats_its_first_page);
    TEST(protect_keeps_the_frame_and_sharing_can_keep_the_access);
    TEST(a_copy_is_a_frame_of_its_own);
    TEST(a_frame_that_nothing_has_touched_is_not_zeroed_again);
    TEST(a_frame_is_not_blank_once_anything_may_have_written_it);
    TEST(a_step_does_little_even_where_it_is_cheap);
    TEST(unmapping_passes_over_holes_quickly_and_no_page);
}
