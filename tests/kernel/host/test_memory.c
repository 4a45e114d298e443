#include "directed.h"

static long free_in(uint64_t slot)
{
    return CALL(SYS_MEMORY_FREE, slot);
}

static void memory_calls_need_memory(void)
{
    for (uint64_t number = SYS_MEMORY_CREATE; number <= SYS_MEMORY_FREE; number++) {
        REFUSED(BAD_CAPABILITY, number, SPACE, number == SYS_MEMORY_GIVE ? UNUSED : NEW);
        REFUSED(BAD_CAPABILITY, number, TABLE_SLOTS, number == SYS_MEMORY_GIVE ? UNUSED : NEW);
        REFUSED(BAD_CAPABILITY, number, FAR, NEW);
    }
    REFUSED(BAD_CAPABILITY, SYS_MEMORY_CREATE, FREE_MEMORY, SPACE);
    REFUSED(BAD_CAPABILITY, SYS_MEMORY_GIVE, FREE_MEMORY, NEW);
}

static void only_what_is_free_of_a_quota_can_be_given(void)
{
    make_small_memory(3);
    DONE(SYS_PAGE_TABLE_CREATE, SMALL, NEW);
    REFUSED(OUT_OF_MEMORY, SYS_MEMORY_GIVE, SMALL, UNUSED, 3);
    REFUSED(OUT_OF_MEMORY, SYS_MEMORY_GIVE, SMALL, UNUSED, 1ULL << 32 | 1);
    DONE(SYS_MEMORY_GIVE, SMALL, UNUSED, 2);
    CHECK(free_in(SMALL) == 0 && free_in(UNUSED) == UNUSED_PAGES + 2);
    REFUSED(OUT_OF_MEMORY, SYS_PAGE_TABLE_CREATE, SMALL, NEW_TOO);
    /* Its own pages stay with it. */
    REFUSED(OUT_OF_MEMORY, SYS_MEMORY_GIVE, UNUSED, SMALL, 3);
    REFUSED(OUT_OF_MEMORY, SYS_MEMORY_GIVE, MEMORY, SMALL, 1);
    DONE(SYS_MEMORY_GIVE, UNUSED, SMALL, 2);
}

static void map_all(uint64_t address, uint64_t pages, uint64_t memory)
{
    for (uint64_t i = 0; i < pages; i++)
        DONE(SYS_PAGE_TABLE_MAP, SPACE, page_at(address, i), 1, memory);
}

static void unmap_all(uint64_t address, uint64_t pages)
{
    for (uint64_t i = 0; i < pages; i++)
        DONE(SYS_PAGE_TABLE_UNMAP, SPACE, page_at(address, i), 1);
}

static void own_pages_come_from_those_that_were_never_taken(void)
{
    const long free = free_in(FREE_MEMORY);

    make_small_memory(2);
    REFUSED(OUT_OF_MEMORY, SYS_MEMORY_CREATE, SMALL, NEW, 3);
    REFUSED(OUT_OF_MEMORY, SYS_MEMORY_CREATE, SMALL, NEW, 1ULL << 32 | 1);
    make_small_memory(0);
    map_all(CLIENT_BASE, 2, FREE_MEMORY);
    unmap_all(CLIENT_BASE, 2);
    REFUSED(OUT_OF_MEMORY, SYS_MEMORY_CREATE, FREE_MEMORY, NEW, free - 1);
    DONE(SYS_MEMORY_CREATE, FREE_MEMORY, NEW, free - 2);
    CHECK(free_in(FREE_MEMORY) == 2 && free_in(NEW) == free - 2);
}

/* The ledger checks that frames come zeroed, and then fills them. */
static void a_whole_quota_is_there_for_any_use_after_any_other(void)
{
    const long free = free_in(FREE_MEMORY);

    DONE(SYS_MEMORY_GIVE, FREE_MEMORY, UNUSED, free);
    for (int round = 0; round < 2; round++) {
        map_all(CLIENT_BASE, UNUSED_PAGES + free, UNUSED);
        REFUSED(OUT_OF_MEMORY, SYS_PAGE_TABLE_MAP, SPACE, SERVER_BASE, 1, UNUSED);
        unmap_all(page_at(CLIENT_BASE, 1), UNUSED_PAGES + free - 1);
        ledger_check();
        DONE(SYS_CAPABILITY_TABLE_CREATE, UNUSED, NEW, 8);
        DONE(SYS_COMPONENT_CREATE, UNUSED, NEW_TOO, FREE_ID, FREE_KEY, SPACE, NEW);
        ledger_check();
        DONE(SYS_COMPONENT_STOP, NEW_TOO);
        DONE(SYS_COMPONENT_DESTROY, NEW_TOO);
        DONE(SYS_CAPABILITY_TABLE_DESTROY, NEW);
        CHECK(free_in(UNUSED) == UNUSED_PAGES + free - 1);
        unmap_all(CLIENT_BASE, 1);
    }
}

static void adjacent_frames_follow_each_other_past_a_new_node(void)
{
    const uint64_t address = page_at(CLIENT_BASE, NODE_ENTRIES - 2);

    REFUSED(OUT_OF_MEMORY, SYS_PAGE_TABLE_MAP, SPACE, address | MAP_ADJACENT, 1, FREE_MEMORY);
    REFUSED(OUT_OF_MEMORY, SYS_PAGE_TABLE_MAP, SPACE, address | MAP_ADJACENT, UNUSED_PAGES + 1,
            UNUSED);
    for (uint64_t done = 0; done < 8;)
        done += CALL(SYS_PAGE_TABLE_MAP, SPACE, page_at(address, done) | MAP_ADJACENT, 8 - done,
                     UNUSED);
    for (uint64_t i = 0; i < 8; i++)
        CHECK((uint64_t)CALL(SYS_PAGE_TABLE_ADDRESS, SPACE, page_at(address, i)) ==
              page_at(CALL(SYS_PAGE_TABLE_ADDRESS, SPACE, address), i));
}

static void what_boot_has_taken_is_never_counted_or_freed(void)
{
    const uint64_t root = held(ROOT_SPACE)->page_table;

    CHECK(!memory_record(root) && !memory_record(PAGE_BYTES));
    world_remember();
    memory_hold(root);
    memory_release(root);
    memory_release(root);
    CHECK(world_is_unchanged());
}

void test_memory(void)
{
    TEST(memory_calls_need_memory);
    TEST(only_what_is_free_of_a_quota_can_be_given);
    TEST(own_pages_come_from_those_that_were_never_taken);
    TEST(a_whole_quota_is_there_for_any_use_after_any_other);
    TEST(adjacent_frames_follow_each_other_past_a_new_node);
    TEST(what_boot_has_taken_is_never_counted_or_freed);
}
