#include "directed.h"

static uint64_t entry_at(uint64_t space, uint64_t address)
{
    return *paging_entry(held(space)->page_table, address, 1, NULL);
}

static void page_table_calls_need_their_capabilities(void)
{
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_CREATE, SPACE, NEW);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_EXTEND, SPACE, SPACE, CLIENT_BASE, 1);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_EXTEND, MEMORY, MEMORY, CLIENT_BASE, 1);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_LINK, MEMORY, SPACE, CLIENT_KEY);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_LINK, ROOT_SPACE, MEMORY, CLIENT_KEY);
    for (uint64_t number = SYS_PAGE_TABLE_MAP; number <= SYS_PAGE_TABLE_WIPE; number++)
        REFUSED(BAD_CAPABILITY, number, MEMORY, CLIENT_BASE, 1, MEMORY);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_COPY, MEMORY, FRAMES_BASE, ROOT_SPACE, FRAMES_BASE, 1);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, 1, SPACE);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE | MAP_SHARE, 1, MEMORY, MEMORY,
            FRAMES_BASE);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE | MAP_DEVICE, 1, MEMORY, PORTS,
            page_at(0, DEVICE_FRAME));
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_COPY, ROOT_SPACE, FRAMES_BASE, MEMORY, FRAMES_BASE, 1);
}

static void only_components_addresses_can_be_named(void)
{
    const uint64_t forbidden[] = {0,           GATES_ADDRESS,           DCBS_ADDRESS,
                                  key_base(1), key_base(KEY_COUNT),     NON_CANONICAL | CLIENT_BASE,
                                  IMAGE_MAP,   1ULL << 48 | CLIENT_BASE};

    for (const uint64_t *address = forbidden; address < forbidden + COUNT(forbidden); address++) {
        REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_EXTEND, MEMORY, SPACE, *address, 1);
        REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_LINK, ROOT_SPACE, SPACE, *address >> KEY_SHIFT);
        for (uint64_t number = SYS_PAGE_TABLE_MAP; number <= SYS_PAGE_TABLE_WIPE; number++)
            REFUSED(BAD_ARGUMENT, number, SPACE, *address,
                    number == SYS_PAGE_TABLE_COPY ? ROOT_SPACE : 1,
                    number == SYS_PAGE_TABLE_COPY ? FRAMES_BASE : MEMORY);
        REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE | MAP_SHARE, 1, MEMORY, SPACE,
                *address);
        REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_COPY, ROOT_SPACE, FRAMES_BASE, SPACE, *address, 1);
    }
}

static void a_key_ends_before_the_next_begins(void)
{
    const uint64_t last = CLIENT_BASE + KEY_BYTES - PAGE_BYTES;

    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_EXTEND, MEMORY, SPACE, last + PAGE_BYTES, 3);
    DONE(SYS_PAGE_TABLE_EXTEND, MEMORY, SPACE, last, 1);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, last, 1, MEMORY);
    DONE(SYS_PAGE_TABLE_LINK, ROOT_SPACE, SPACE, CLIENT_KEY);
    CHECK(entry_at(ROOT_SPACE, last) && entry_at(ROOT_SPACE, last) == entry_at(SPACE, last));

    DONE(SYS_PAGE_TABLE_EXTEND, MEMORY, ROOT_SPACE, key_base(SERVER_KEY) + KEY_BYTES - 1, 3);
    REFUSED(IN_USE, SYS_PAGE_TABLE_LINK, ROOT_SPACE, SPACE, SERVER_KEY);
}

static void a_span_is_not_empty_and_stays_in_one_key(void)
{
    const uint64_t last = CLIENT_BASE + KEY_BYTES - PAGE_BYTES;

    for (uint64_t number = SYS_PAGE_TABLE_MAP; number <= SYS_PAGE_TABLE_PROTECT; number++) {
        REFUSED(BAD_ARGUMENT, number, SPACE, last, 0, MEMORY);
        REFUSED(BAD_ARGUMENT, number, SPACE, last, 2, MEMORY);
        REFUSED(BAD_ARGUMENT, number, SPACE, last, 1ULL << 52 | 1, MEMORY);
        DONE(number, SPACE, last, 1, MEMORY);
    }
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE | MAP_SHARE, 2, MEMORY, SPACE,
            last);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE | MAP_SHARE, 1, MEMORY, ROOT_SPACE,
            FRAMES_BASE + 8);
}

static void gates_are_mapped_only_where_keys_guard_them(void)
{
    world_start(false);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_CREATE, MEMORY, NEW, true);
    CHECK(entry_at(SPACE, GATES_ADDRESS) == 0 && !(entry_at(SPACE, SCBS_ADDRESS) & PAGE_WRITABLE));
}

static void extend_takes_all_missing_nodes_or_none(void)
{
    make_small_memory(2);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_EXTEND, MEMORY, SPACE, key_base(FREE_KEY), 0);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_EXTEND, MEMORY, SPACE, key_base(FREE_KEY), ROOT_LEVEL);
    REFUSED(OUT_OF_MEMORY, SYS_PAGE_TABLE_EXTEND, SMALL, SPACE, key_base(FREE_KEY), 1);
    DONE(SYS_PAGE_TABLE_EXTEND, SMALL, SPACE, key_base(FREE_KEY), 2);
    CHECK(!paging_entry(held(SPACE)->page_table, key_base(FREE_KEY), 1, NULL));
}

static void no_page_is_writable_and_executable(void)
{
    const uint64_t code = CLIENT_BASE + PAGE_BYTES;

    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_MAP, SPACE, code | MAP_WRITABLE | MAP_EXECUTABLE, 1,
            MEMORY);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, code | MAP_EXECUTABLE, 1, MEMORY);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE | MAP_WRITABLE, 1, MEMORY);
    CHECK(!(entry_at(SPACE, code) & (PAGE_WRITABLE | PAGE_NO_EXECUTE)));
    CHECK(!(~entry_at(SPACE, CLIENT_BASE) & (PAGE_WRITABLE | PAGE_NO_EXECUTE)));
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_PROTECT, SPACE, code | MAP_WRITABLE | MAP_EXECUTABLE, 1);
    DONE(SYS_PAGE_TABLE_PROTECT, SPACE, code | MAP_WRITABLE, 1);
    CHECK(!(~entry_at(SPACE, code) & (PAGE_WRITABLE | PAGE_NO_EXECUTE)));
}

static void device_memory_is_not_ram_the_apic_or_code(void)
{
    const uint64_t refused[][2] = {{0, 2},          {RAM_PAGES - 1, 1},   {APIC_FRAME - 1, 2},
                                   {APIC_FRAME, 1}, {FRAME_LIMIT - 1, 2}, {1ULL << 40 | 1, 1}};
    const uint64_t allowed[] = {0, RAM_PAGES, APIC_FRAME - 1, APIC_FRAME + 1, FRAME_LIMIT - 1};
    const uint64_t place = CLIENT_BASE | MAP_DEVICE | MAP_REPLACE;

    for (size_t i = 0; i < COUNT(refused); i++)
        REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_MAP, SPACE, place, refused[i][1], MEMORY, DEVICE,
                page_at(0, refused[i][0]));
    for (size_t i = 0; i < COUNT(allowed); i++) {
        DONE(SYS_PAGE_TABLE_MAP, SPACE, place | MAP_EXECUTABLE, 1, MEMORY, DEVICE,
             page_at(0, allowed[i]));
        CHECK((entry_at(SPACE, CLIENT_BASE) & PAGE_ADDRESS) == page_at(0, allowed[i]));
    }
    CHECK(!(~entry_at(SPACE, CLIENT_BASE) & (PAGE_UNCACHED | PAGE_NO_EXECUTE)));
    DONE(SYS_PAGE_TABLE_PROTECT, SPACE, CLIENT_BASE | MAP_EXECUTABLE, 1);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, SERVER_BASE | MAP_SHARE | MAP_EXECUTABLE, 1, MEMORY, SPACE,
         CLIENT_BASE);
    ledger_check();
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_ADDRESS, SPACE, CLIENT_BASE);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, place | MAP_WRITABLE | MAP_COMBINING, 1, MEMORY, DEVICE,
         page_at(0, DEVICE_FRAME));
    CHECK((entry_at(SPACE, CLIENT_BASE) & PAGE_UNCACHED) == PAGE_COMBINING);
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_WIPE, SPACE, CLIENT_BASE);
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_MAP, SPACE, page_at(CLIENT_BASE, 1) | MAP_COPY, 1, MEMORY,
            SPACE, CLIENT_BASE);
}

static void link_shares_later_mappings_for_good(void)
{
    const uint64_t base = key_base(FREE_KEY);

    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_LINK, ROOT_SPACE, SPACE, FREE_KEY);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, base, 1, MEMORY);
    DONE(SYS_PAGE_TABLE_LINK, ROOT_SPACE, SPACE, FREE_KEY);
    REFUSED(IN_USE, SYS_PAGE_TABLE_LINK, ROOT_SPACE, SPACE, FREE_KEY);
    DONE(SYS_PAGE_TABLE_UNMAP, SPACE, base, 1);
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_ADDRESS, ROOT_SPACE, base);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, base, 1, MEMORY);
    DONE(SYS_PAGE_TABLE_ADDRESS, ROOT_SPACE, base);
}

static unsigned char *bytes_at(uint64_t space, uint64_t address)
{
    return ram + CALL(SYS_PAGE_TABLE_ADDRESS, space, address);
}

static void copy_and_wipe_stay_in_one_mapped_page(void)
{
    const uint64_t end = page_at(SERVER_BASE, 1);

    DONE(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, 1, MEMORY);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, SERVER_BASE | MAP_WRITABLE, 1, MEMORY);
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_WIPE, SPACE, key_base(FREE_KEY));
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_WIPE, SPACE, CLIENT_BASE);
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_COPY, SPACE, CLIENT_BASE, SPACE, SERVER_BASE, 1);
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_COPY, SPACE, SERVER_BASE, SPACE, end, 1);
    DONE(SYS_PAGE_TABLE_WIPE, SPACE, SERVER_BASE + 8);
    CHECK(!*bytes_at(SPACE, SERVER_BASE) && !*bytes_at(SPACE, end - 1));
    CHECK(CALL(SYS_PAGE_TABLE_COPY, SPACE, end - 3, SPACE, CLIENT_BASE, FAR) == 3);
    CHECK(CALL(SYS_PAGE_TABLE_COPY, SPACE, SERVER_BASE, SPACE, CLIENT_BASE + PAGE_BYTES - 11, 20) ==
          11);
    CHECK(*bytes_at(SPACE, SERVER_BASE + 10) && !*bytes_at(SPACE, SERVER_BASE + 11));
    CHECK(*bytes_at(SPACE, end - 1) && !*bytes_at(SPACE, end - 4));
}

void test_page_tables(void)
{
    TEST(page_table_calls_need_their_capabilities);
    TEST(only_components_addresses_can_be_named);
    TEST(a_key_ends_before_the_next_begins);
    TEST(a_span_is_not_empty_and_stays_in_one_key);
    TEST(gates_are_mapped_only_where_keys_guard_them);
    TEST(extend_takes_all_missing_nodes_or_none);
    TEST(no_page_is_writable_and_executable);
    TEST(device_memory_is_not_ram_the_apic_or_code);
    TEST(link_shares_later_mappings_for_good);
    TEST(copy_and_wipe_stay_in_one_mapped_page);
}
