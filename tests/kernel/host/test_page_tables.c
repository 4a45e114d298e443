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
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_MAP, MEMORY, CLIENT_BASE, MEMORY, 0, 1);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, PORTS, DEVICE_FRAME, 1);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_LINK, MEMORY, SPACE, CLIENT_KEY);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_LINK, ROOT_SPACE, MEMORY, CLIENT_KEY);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_UNLINK, MEMORY, CLIENT_BASE, 1, 1);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_READ, MEMORY, CLIENT_BASE);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_WIPE, MEMORY, CLIENT_BASE);
}

static void only_components_addresses_can_be_named(void)
{
    const uint64_t forbidden[] = {0,           GATES_ADDRESS,           DCBS_ADDRESS,
                                  key_base(1), key_base(KEY_COUNT),     NON_CANONICAL | CLIENT_BASE,
                                  IMAGE_MAP,   1ULL << 48 | CLIENT_BASE};

    for (const uint64_t *address = forbidden; address < forbidden + COUNT(forbidden); address++) {
        REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_EXTEND, MEMORY, SPACE, *address, 1);
        REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_MAP, SPACE, *address, MEMORY, 0, 1, MAP_REPLACE);
        REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_LINK, ROOT_SPACE, SPACE, *address >> KEY_SHIFT);
        REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_UNLINK, SPACE, *address, 1, 1);
        REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_READ, SPACE, *address);
        REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_WIPE, SPACE, *address);
    }
}

static void a_key_ends_before_the_next_begins(void)
{
    const uint64_t last = CLIENT_BASE + KEY_BYTES - PAGE_BYTES;

    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_EXTEND, MEMORY, SPACE, last + PAGE_BYTES, 3);
    DONE(SYS_PAGE_TABLE_EXTEND, MEMORY, SPACE, last, 1);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, last, MEMORY, 0, 1);
    DONE(SYS_PAGE_TABLE_LINK, ROOT_SPACE, SPACE, CLIENT_KEY);
    CHECK(entry_at(ROOT_SPACE, last) && entry_at(ROOT_SPACE, last) == entry_at(SPACE, last));

    DONE(SYS_PAGE_TABLE_EXTEND, MEMORY, ROOT_SPACE, key_base(SERVER_KEY) + KEY_BYTES - 1, 3);
    REFUSED(IN_USE, SYS_PAGE_TABLE_LINK, ROOT_SPACE, SPACE, SERVER_KEY);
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
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_MAP, SPACE, key_base(FREE_KEY), MEMORY, 0, 1);
}

static void no_page_is_writable_and_executable(void)
{
    const uint64_t code = CLIENT_BASE + PAGE_BYTES;

    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_MAP, SPACE, code, MEMORY, 0, 1,
            MAP_WRITABLE | MAP_EXECUTABLE);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, code, MEMORY, 0, 1, MAP_EXECUTABLE);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, MEMORY, 1, 1, MAP_WRITABLE);
    CHECK(!(entry_at(SPACE, code) & (PAGE_WRITABLE | PAGE_NO_EXECUTE)));
    CHECK(!(~entry_at(SPACE, CLIENT_BASE) & (PAGE_WRITABLE | PAGE_NO_EXECUTE)));
}

static void only_frames_can_be_mapped(void)
{
    const uint64_t kernel_object = held(MEMORY)->memory.end;

    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, MEMORY, kernel_object, 1);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, MEMORY, FRAMES, 1);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, MEMORY, 1, FRAMES);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, MEMORY, -1, 2);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, MEMORY, DEVICE_FRAME, 1);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, MEMORY, 0, FRAMES);
}

static void device_memory_is_not_ram_the_apic_or_code(void)
{
    const uint64_t refused[][2] = {{0, 2},          {RAM_PAGES - 1, 1},   {APIC_FRAME - 1, 2},
                                   {APIC_FRAME, 1}, {FRAME_LIMIT - 1, 2}, {1ULL << 40 | 1, 1}};
    const uint64_t allowed[] = {0, RAM_PAGES, APIC_FRAME - 1, APIC_FRAME + 1, FRAME_LIMIT - 1};

    for (size_t i = 0; i < COUNT(refused); i++)
        REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, DEVICE, refused[i][0],
                refused[i][1]);
    REFUSED(BAD_CAPABILITY, SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, DEVICE, DEVICE_FRAME, 1,
            MAP_EXECUTABLE);
    for (size_t i = 0; i < COUNT(allowed); i++)
        DONE(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, DEVICE, allowed[i], 1,
             MAP_WRITABLE | MAP_REPLACE);
    CHECK((entry_at(SPACE, CLIENT_BASE) & PAGE_UNCACHED) == PAGE_UNCACHED);
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_READ, SPACE, CLIENT_BASE);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, DEVICE, DEVICE_FRAME, 1,
         MAP_WRITABLE | MAP_REPLACE | MAP_COMBINING);
    CHECK((entry_at(SPACE, CLIENT_BASE) & PAGE_UNCACHED) == PAGE_COMBINING);
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_READ, SPACE, CLIENT_BASE);
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_WIPE, SPACE, CLIENT_BASE);
}

static void map_fills_empty_entries_of_one_node(void)
{
    const uint64_t last = CLIENT_BASE + (NODE_ENTRIES - 1ULL) * PAGE_BYTES;

    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE + 8, MEMORY, 0, 1);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_MAP, SPACE, last, MEMORY, 0, 2);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, last, MEMORY, 0, 1);
    REFUSED(IN_USE, SYS_PAGE_TABLE_MAP, SPACE, last - PAGE_BYTES, MEMORY, 0, 2);
    CHECK(hardware.forgotten_page == 0);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, last, MEMORY, 1, 1, MAP_REPLACE);
    CHECK(hardware.forgotten_page == last);
}

static void link_shares_later_mappings_and_unlink_ends_them(void)
{
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_LINK, ROOT_SPACE, SPACE, FREE_KEY);
    DONE(SYS_PAGE_TABLE_LINK, ROOT_SPACE, SPACE, CLIENT_KEY);
    REFUSED(IN_USE, SYS_PAGE_TABLE_LINK, ROOT_SPACE, SPACE, CLIENT_KEY);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, MEMORY, 0, 2);
    DONE(SYS_PAGE_TABLE_READ, ROOT_SPACE, CLIENT_BASE);

    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_UNLINK, SPACE, CLIENT_BASE, 0, 1);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_UNLINK, SPACE, CLIENT_BASE, ROOT_LEVEL, 1);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_UNLINK, SPACE, CLIENT_BASE + PAGE_BYTES, 1, NODE_ENTRIES);
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_UNLINK, SPACE, key_base(FREE_KEY), 1, 1);
    DONE(SYS_PAGE_TABLE_UNLINK, SPACE, CLIENT_BASE, 1, 1);
    CHECK(hardware.flushes == 1 && entry_at(ROOT_SPACE, CLIENT_BASE + PAGE_BYTES));
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_READ, ROOT_SPACE, CLIENT_BASE);
}

static void read_and_wipe_stay_in_one_mapped_page(void)
{
    DONE(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, MEMORY, 0, 1);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, SERVER_BASE, MEMORY, 0, 1, MAP_WRITABLE);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_READ, SPACE, CLIENT_BASE + PAGE_BYTES - 2);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_WIPE, SPACE, SERVER_BASE + 8);
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_READ, SPACE, key_base(FREE_KEY));
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_WIPE, SPACE, CLIENT_BASE);
    CHECK(CALL(SYS_PAGE_TABLE_READ, SPACE, CLIENT_BASE + PAGE_BYTES - 4) > 0);
    DONE(SYS_PAGE_TABLE_WIPE, SPACE, SERVER_BASE);
    CHECK(CALL(SYS_PAGE_TABLE_READ, SPACE, CLIENT_BASE + PAGE_BYTES - 4) == 0);
}

void test_page_tables(void)
{
    TEST(page_table_calls_need_their_capabilities);
    TEST(only_components_addresses_can_be_named);
    TEST(a_key_ends_before_the_next_begins);
    TEST(gates_are_mapped_only_where_keys_guard_them);
    TEST(extend_takes_all_missing_nodes_or_none);
    TEST(no_page_is_writable_and_executable);
    TEST(only_frames_can_be_mapped);
    TEST(device_memory_is_not_ram_the_apic_or_code);
    TEST(map_fills_empty_entries_of_one_node);
    TEST(link_shares_later_mappings_and_unlink_ends_them);
    TEST(read_and_wipe_stay_in_one_mapped_page);
}
