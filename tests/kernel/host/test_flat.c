/* A flat space as others see it. */
#include "flat_cases.h"

static void a_flat_space_has_one_key_and_no_gates(void)
{
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_CREATE, MEMORY, NEW, true, FLAT_KEY);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_CREATE, MEMORY, NEW, false, SYSTEM_KEY);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_CREATE, MEMORY, NEW, false, KEY_COUNT);
    make_small_memory(FLAT_PAGES - 1);
    REFUSED(OUT_OF_MEMORY, SYS_PAGE_TABLE_CREATE, SMALL, NEW, false, FLAT_KEY);
    flat_start();
    CHECK(!components[FLAT_ID]->gate_table && !paging_root(root(0))[0]);

    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_LINK, FLAT_SPACE, SPACE, CLIENT_KEY);
    DONE(SYS_PAGE_TABLE_CREATE, SMALL, NEW, false);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_LINK, NEW, FLAT_SPACE, FLAT_KEY);
    DONE(SYS_CAPABILITY_TABLE_CREATE, MEMORY, NEW_TOO, 1);
    REFUSED(BAD_ARGUMENT, SYS_COMPONENT_CREATE, MEMORY, EMPTY, FREE_ID, CLIENT_KEY, FLAT_SPACE,
            NEW_TOO);
}

static void native_calls_stay_out_of_the_programs_addresses(void)
{
    become_flat();
    DONE(SYS_FLAT_FILL, 0, SPAN(CLIENT_BASE, 1), READ_WRITE);
    DONE(SYS_FLAT_FILL, 0, SPAN(FLAT_OWN, 1), READ_WRITE);
    flat_call_root();
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_UNMAP, FLAT_SPACE, FLAT_OWN, 1);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_EXTEND, MEMORY, FLAT_SPACE, CLIENT_BASE, 1);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_MAP, FLAT_SPACE, page_at(CLIENT_BASE, 1), 1, MEMORY);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE | MAP_SHARE, 1, MEMORY, FLAT_SPACE,
            CLIENT_BASE);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_UNMAP, FLAT_SPACE, CLIENT_BASE, 1);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_WIPE, FLAT_SPACE, CLIENT_BASE);
}

static void it_sees_the_scbs_elsewhere_and_cannot_write_them(void)
{
    flat_start();
    CHECK(hardware.gs_base == core.scb_address && hardware.rights & 2);
    flat_enter();
    CHECK(hardware.gs_base == FLAT_BASE + KEY_BYTES + core.scb_address);
    CHECK(hardware.rights == ~(3U | 3U << 2 * FLAT_KEY));

    const uint64_t view = FLAT_BASE + KEY_BYTES + SCBS_ADDRESS;
    DONE(SYS_FLAT_ADD_ROOT, 1);
    for (uint64_t number = 0; number < 2; number++) {
        CHECK(frame_at(number, view) == (char *)scbs && !(entry_at(number, view) & PAGE_WRITABLE));
        CHECK(!entry_at(number, view - PAGE_BYTES) && !entry_at(number, SCBS_ADDRESS));
    }
}

static void a_programs_system_calls_are_reflected_whatever_their_number(void)
{
    static const uint64_t places[] = {IN_PROGRAM, CALLGATE_ADDRESS, (uint64_t)FLAT_KEY << KEY_SHIFT,
                                      ((FLAT_KEY + 1ULL) << KEY_SHIFT) + 2, FLAT_END};
    uint64_t dice = 0;

    flat_start();
    flat_enter();
    world_remember();
    for (uint64_t number = SYS_FIRST - 1; number <= SYS_END; number++) {
        for (size_t i = 0; i < COUNT(places); i++)
            flat_check_reflection(&dice, places[i], number);
    }
    flat_check_reflection(&dice, FLAT_BASE + 2, 0);
    CHECK(world_is_unchanged());
    flat_call_root();

    /* A native component's is reflected on its own stack. */
    registers.rsp = registers.r11 = IN_PROGRAM;
    CALL(0);
    CHECK(registers.rsp == IN_PROGRAM && registers.r11 == IN_PROGRAM);
}

static void an_interrupt_leaves_a_program_where_others_have_the_gates(void)
{
    flat_start();
    flat_enter();
    registers.rip = IN_CALLGATE;
    world_interrupt(LINE_TIMER);
    CHECK(registers.rip == IN_CALLGATE);
}

static void only_a_flat_component_pages_and_only_itself(void)
{
    flat_start();
    all_are_refused(KERNEL_BAD_CAPABILITY, SYS_FLAT_FREE, 0, SPAN(IN_PROGRAM, 1));
    all_are_refused(KERNEL_BAD_CAPABILITY, SYS_FLAT_ADD_ROOT, FLAT_SPACE, SPAN(IN_PROGRAM, 1));
    flat_enter();
    REFUSED(BAD_CAPABILITY, SYS_FLAT_SET_ASIDE, FLAT_SPACE, FREE_MEMORY, 99);
    REFUSED(BAD_CAPABILITY, SYS_FLAT_CLEAR, FLAT_SPACE);
    flat_call_root();
    all_are_refused(KERNEL_BAD_CAPABILITY, SYS_FLAT_ADD_ROOT, 0, SPAN(IN_PROGRAM, 1));
}

static void flat_spaces_can_share_their_file_area_and_nothing_else(void)
{
    flat_start();
    DONE(SYS_PAGE_TABLE_MAP, FLAT_SPACE, FLAT_BASE | MAP_WRITABLE, 1, MEMORY);
    DONE(SYS_PAGE_TABLE_MAP, FLAT_SPACE, (FLAT_BASE + REGION_AREA) | MAP_WRITABLE, 1, MEMORY);
    DONE(SYS_PAGE_TABLE_CREATE, MEMORY, NEW, false, CLIENT_KEY);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_LINK, NEW, FLAT_SPACE, FLAT_KEY);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_LINK, NEW, FLAT_SPACE, CLIENT_KEY);
    DONE(SYS_PAGE_TABLE_CREATE, MEMORY, NEW_TOO, false, FLAT_KEY);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_LINK, NEW_TOO, SPACE, FLAT_KEY);
    DONE(SYS_PAGE_TABLE_LINK, NEW_TOO, FLAT_SPACE, FLAT_KEY);
    CHECK(CALL(SYS_PAGE_TABLE_ADDRESS, NEW_TOO, FLAT_FILE) ==
          CALL(SYS_PAGE_TABLE_ADDRESS, ROOT_SPACE, FRAMES_BASE));
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_ADDRESS, NEW_TOO, FLAT_BASE);
    REFUSED(NOT_MAPPED, SYS_PAGE_TABLE_ADDRESS, NEW_TOO, FLAT_BASE + REGION_AREA);
}

static void memory_is_set_aside_and_taken_back(void)
{
    flat_start();
    REFUSED(BAD_CAPABILITY, SYS_FLAT_SET_ASIDE, SPACE, MEMORY, 1);
    REFUSED(BAD_CAPABILITY, SYS_FLAT_SET_ASIDE, FLAT_SPACE, FLAT_SPACE, 1);
    DONE(SYS_PAGE_TABLE_CREATE, MEMORY, NEW, false, FLAT_KEY);
    CHECK(CALL(SYS_FLAT_FREE, NEW) == 0);
    make_small_memory(5);
    /* A pool's adjacent pages stay its own. */
    CHECK(CALL(SYS_FLAT_SET_ASIDE, FLAT_SPACE, UNUSED, UINT64_MAX) == SET_ASIDE);
    CHECK(CALL(SYS_FLAT_SET_ASIDE, FLAT_SPACE, SMALL, UINT64_MAX) == SET_ASIDE + 5);
    CHECK(CALL(SYS_FLAT_SET_ASIDE, FLAT_SPACE, SMALL, 6) == 6);
    flat_enter();
    DONE(SYS_FLAT_FILL, 0, SPAN(IN_PROGRAM, 1), READ_WRITE);
    CHECK(CALL(SYS_FLAT_FREE, 0) == SET_ASIDE + 5 - 4);
    flat_call_root();
    CHECK(CALL(SYS_FLAT_FREE, FLAT_SPACE) == SET_ASIDE + 5 - 4);
    CHECK(CALL(SYS_FLAT_SET_ASIDE, FLAT_SPACE, SMALL, 0) == 0);
    CHECK(CALL(SYS_MEMORY_FREE, SMALL) == SET_ASIDE + 5 - 4);
}

static void paging_waits_for_no_lock(void)
{
    become_flat();
    atomic_flag_test_and_set(&the_flat()->is_locked);
    all_are_refused(KERNEL_BUSY, SYS_FLAT_ADD_ROOT, 0, SPAN(IN_PROGRAM, 1));
    flat_call_root();
    REFUSED(BUSY, SYS_FLAT_SET_ASIDE, FLAT_SPACE, MEMORY, 0);
    REFUSED(BUSY, SYS_FLAT_CLEAR, FLAT_SPACE);
    atomic_flag_clear(&the_flat()->is_locked);

    flat_enter();
    cores_lock(&other_core);
    DONE(SYS_FLAT_ADD_ROOT, 1);
    DONE(SYS_FLAT_DROP_ROOT, 1);
    for (uint64_t call = SYS_FLAT_FILL; call <= SYS_FLAT_LOOK; call++)
        DONE(call, 0, SPAN(page_at(IN_PROGRAM, call == SYS_FLAT_SHARE), 1), 0, 0, FLAT_FILE);
    cores_unlock();
    CHECK(hardware.spins == 0);
}

void test_flat(void)
{
    TEST(a_flat_space_has_one_key_and_no_gates);
    TEST(native_calls_stay_out_of_the_programs_addresses);
    TEST(it_sees_the_scbs_elsewhere_and_cannot_write_them);
    TEST(a_programs_system_calls_are_reflected_whatever_their_number);
    TEST(an_interrupt_leaves_a_program_where_others_have_the_gates);
    TEST(only_a_flat_component_pages_and_only_itself);
    TEST(flat_spaces_can_share_their_file_area_and_nothing_else);
    TEST(memory_is_set_aside_and_taken_back);
    TEST(paging_waits_for_no_lock);
}
