#include <string.h>

#include "directed.h"
#include "flat_world.h"

enum {
    READ_WRITE = FLAT_READ | FLAT_WRITE,
    ELSEWHERE = 0x7000000000,
};

/* The arguments for so many pages from that address on. */
#define SPAN(address, pages) (address), (address) + (pages) * (uint64_t)PAGE_BYTES

static uint64_t flat_table(void)
{
    return components[FLAT_ID]->page_table;
}

static uint64_t entry_at(uint64_t address)
{
    const uint64_t *entry = paging_entry(flat_table(), address, 1, NULL);

    return entry ? *entry : 0;
}

static char *frame_at(uint64_t address)
{
    return physical_to_kernel(entry_at(address) & PAGE_ADDRESS);
}

static uint64_t free_pages(void)
{
    return memory_free_pages(&flat_of(flat_table())->memory);
}

static void become_pager(void)
{
    flat_start();
    flat_enter();
    flat_call_pager();
}

static void all_steps_are_refused(long error, uint64_t slot, uint64_t start, uint64_t end)
{
    world_remember();
    for (uint64_t number = SYS_FLAT_FILL; number <= SYS_FLAT_MOVE; number++) {
        CHECK(CALL(number, slot, start, end, number == SYS_FLAT_MOVE ? ELSEWHERE : READ_WRITE,
                   FLAT_FILE) == error);
    }
    CHECK(world_is_unchanged());
}

static void a_flat_space_has_one_key_and_no_gates(void)
{
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_CREATE, MEMORY, NEW, true, FLAT_KEY);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_CREATE, MEMORY, NEW, false, SYSTEM_KEY);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_CREATE, MEMORY, NEW, false, KEY_COUNT);
    make_small_memory(1);
    REFUSED(OUT_OF_MEMORY, SYS_PAGE_TABLE_CREATE, SMALL, NEW, false, FLAT_KEY);
    flat_start();
    CHECK(!components[FLAT_ID]->gate_table && !paging_root(flat_table())[0]);

    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_LINK, FLAT_SPACE, SPACE, CLIENT_KEY);
    DONE(SYS_PAGE_TABLE_CREATE, SMALL, NEW, false);
    REFUSED(BAD_ARGUMENT, SYS_PAGE_TABLE_LINK, NEW, FLAT_SPACE, FLAT_KEY);
    DONE(SYS_CAPABILITY_TABLE_CREATE, MEMORY, NEW_TOO, 1);
    REFUSED(BAD_ARGUMENT, SYS_COMPONENT_CREATE, MEMORY, EMPTY, FREE_ID, CLIENT_KEY, FLAT_SPACE,
            NEW_TOO);
}

static void native_calls_stay_out_of_the_programs_addresses(void)
{
    flat_start();
    DONE(SYS_FLAT_FILL, FLAT_SPACE, SPAN(CLIENT_BASE, 1), READ_WRITE);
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
    CHECK(frame_at(view) == (char *)scbs && !(entry_at(view) & PAGE_WRITABLE));
    CHECK(!entry_at(view - PAGE_BYTES) && !entry_at(SCBS_ADDRESS));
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
    flat_call_pager();

    /* A native component's is reflected on its own stack. */
    registers.rsp = registers.r11 = IN_PROGRAM;
    CALL(0);
    CHECK(registers.rsp == IN_PROGRAM && registers.r11 == IN_PROGRAM);
}

static void a_pager_acts_only_on_a_flat_space_that_calls_it(void)
{
    flat_start();
    core.thread->calls[0].page_table = flat_table(); /* no call has that frame */
    paging_root(0)[ROOT_FLAT_ENTRY] = paging_root(flat_table())[ROOT_FLAT_ENTRY]; /* no root */
    all_steps_are_refused(KERNEL_BAD_CAPABILITY, PAGER, SPAN(IN_PROGRAM, 1));
    paging_root(0)[ROOT_FLAT_ENTRY] = 0;
    all_steps_are_refused(KERNEL_BAD_CAPABILITY, SPACE, SPAN(IN_PROGRAM, 1));
    flat_enter();
    flat_call_pager();
    all_steps_are_refused(KERNEL_BAD_CAPABILITY, TIMER, SPAN(IN_PROGRAM, 1));
    DONE(SYS_FLAT_FILL, PAGER, SPAN(IN_PROGRAM, 1), READ_WRITE);

    /* As if the flat component's server had called it through the gate. */
    struct dcb *dcb = core.thread->dcb;
    dcb->frames[3] = dcb->frames[2];
    dcb->top += sizeof(struct frame);
    DONE(SYS_COUNTER_READ, COUNTERS, 0);
    all_steps_are_refused(KERNEL_BAD_CAPABILITY, PAGER, SPAN(IN_PROGRAM, 1));

    /* And through the kernel. */
    CALL(SYS_CALL, 0, 0, 0, TO_PAGER);
    all_steps_are_refused(KERNEL_BAD_CAPABILITY, PAGER, SPAN(IN_PROGRAM, 1));
}

static void a_pager_has_only_the_programs_addresses(void)
{
    const uint64_t above = FLAT_BASE + key_base(1);
    const uint64_t refused[][2] = {
        {SPAN(FLAT_START - PAGE_BYTES, 2)},
        {SPAN(FLAT_END - PAGE_BYTES, 2)},
        {SPAN(FLAT_BASE - PAGE_BYTES, 2)},
        {SPAN(above - PAGE_BYTES, 2)},
        {SPAN(-NON_CANONICAL, 1)},
        {SPAN(IN_PROGRAM, 0)},
        {SPAN(IN_PROGRAM + 8, 1)},
        {IN_PROGRAM, IN_PROGRAM + 8},
        {above, FLAT_START},
        {FLAT_START, FLAT_END},
    };
    const uint64_t allowed[] = {FLAT_START, FLAT_BASE - PAGE_BYTES, above, FLAT_END - PAGE_BYTES};

    become_pager();
    for (size_t i = 0; i < COUNT(refused); i++)
        all_steps_are_refused(KERNEL_BAD_ARGUMENT, PAGER, refused[i][0], refused[i][1]);
    for (size_t i = 0; i < COUNT(allowed); i++)
        DONE(SYS_FLAT_FILL, PAGER, SPAN(allowed[i], 1), READ_WRITE);
    REFUSED(BAD_ARGUMENT, SYS_FLAT_MOVE, PAGER, SPAN(FLAT_START, 2), FLAT_BASE - PAGE_BYTES);
    REFUSED(BAD_ARGUMENT, SYS_FLAT_MOVE, PAGER, SPAN(FLAT_START, 2), -PAGE_BYTES);
}

static void pages_are_zeros_from_its_own_memory_and_come_back(void)
{
    static const char zeros[PAGE_BYTES];

    become_pager();
    CHECK(CALL(SYS_FLAT_FILL, PAGER, SPAN(IN_PROGRAM, 3), READ_WRITE | FLAT_EXECUTE) == 1);
    CHECK((entry_at(IN_PROGRAM) & ~PAGE_ADDRESS) == (PAGE_PRESENT | PAGE_USER | PAGE_WRITABLE));
    CHECK(memcmp(frame_at(IN_PROGRAM), zeros, PAGE_BYTES) == 0 && free_pages() == FLAT_PAGES - 4);
    REFUSED(IN_USE, SYS_FLAT_FILL, PAGER, SPAN(IN_PROGRAM, 1), READ_WRITE);

    DONE(SYS_FLAT_PROTECT, PAGER, SPAN(IN_PROGRAM, 1), 0);
    CHECK((entry_at(IN_PROGRAM) & PAGE_ACCESS) == PAGE_NO_EXECUTE);
    for (uint64_t page = 1; free_pages(); page++)
        DONE(SYS_FLAT_FILL, PAGER, SPAN(page_at(IN_PROGRAM, page), 1), FLAT_READ);
    REFUSED(OUT_OF_MEMORY, SYS_FLAT_FILL, PAGER, SPAN(IN_PROGRAM - PAGE_BYTES, 1), FLAT_READ);
    REFUSED(OUT_OF_MEMORY, SYS_FLAT_MOVE, PAGER, SPAN(IN_PROGRAM, 1), ELSEWHERE);
    ledger_check();
    CHECK(CALL(SYS_FLAT_UNMAP, PAGER, SPAN(IN_PROGRAM, FLAT_PAGES)) == FLAT_PAGES - 3);
    CHECK(free_pages() == FLAT_PAGES && !paging_root(flat_table())[0]);
}

static void only_the_file_area_can_be_borrowed(void)
{
    const uint64_t last = IN_PROGRAM + LARGE_PAGE_BYTES - PAGE_BYTES;

    become_pager();
    DONE(SYS_PAGE_TABLE_MAP, FLAT_SPACE, (FLAT_FILE - PAGE_BYTES) | MAP_WRITABLE, 1, MEMORY);
    REFUSED(BAD_ARGUMENT, SYS_FLAT_BORROW, PAGER, SPAN(IN_PROGRAM, 1), 0, FLAT_FILE - PAGE_BYTES);
    REFUSED(BAD_ARGUMENT, SYS_FLAT_BORROW, PAGER, SPAN(IN_PROGRAM, 1), 0,
            FLAT_BASE + FILE_AREA_END);
    REFUSED(BAD_ARGUMENT, SYS_FLAT_BORROW, PAGER, SPAN(IN_PROGRAM, 1), 0, FLAT_FILE + 8);

    /* A step ends with the span, at its limit, at a page that is there, and with the node. */
    CHECK(CALL(SYS_FLAT_BORROW, PAGER, SPAN(page_at(IN_PROGRAM, 40), 2), 0, FLAT_FILE) > 0);
    CHECK(CALL(SYS_FLAT_BORROW, PAGER, SPAN(page_at(IN_PROGRAM, 19), 1), 0, FLAT_FILE) == 1);
    CHECK(CALL(SYS_FLAT_BORROW, PAGER, SPAN(page_at(IN_PROGRAM, 20), 2), 0, FLAT_FILE) == 2);
    const long pages = CALL(SYS_FLAT_BORROW, PAGER, SPAN(IN_PROGRAM, 99), 0, FLAT_FILE);
    CHECK(pages > 3 && pages <= MAX_PAGES_PER_CALL);
    CHECK(CALL(SYS_FLAT_BORROW, PAGER, SPAN(page_at(IN_PROGRAM, 16), 99), 0, FLAT_FILE) == 3);
    CHECK(CALL(SYS_FLAT_BORROW, PAGER, SPAN(last, 99), 0, FLAT_FILE) == 1);
    REFUSED(IN_USE, SYS_FLAT_BORROW, PAGER, SPAN(IN_PROGRAM, 1), 0, FLAT_FILE);
    CHECK(free_pages() == FLAT_PAGES - 3);
}

static void a_borrowed_page_is_never_writable_but_its_copy_is(void)
{
    become_pager();
    DONE(SYS_FLAT_BORROW, PAGER, SPAN(IN_PROGRAM, 1), READ_WRITE, FLAT_FILE);
    CHECK(frame_at(IN_PROGRAM) == frame_at(FLAT_FILE) && !(entry_at(IN_PROGRAM) & PAGE_WRITABLE));
    DONE(SYS_FLAT_MOVE, PAGER, SPAN(IN_PROGRAM, 1), ELSEWHERE);
    DONE(SYS_FLAT_PROTECT, PAGER, SPAN(ELSEWHERE, 1), READ_WRITE);
    CHECK((entry_at(ELSEWHERE) & (PAGE_PRESENT | PAGE_WRITABLE)) == PAGE_PRESENT);

    DONE(SYS_FLAT_FILL, PAGER, SPAN(ELSEWHERE, 1), READ_WRITE);
    CHECK(frame_at(ELSEWHERE) != frame_at(FLAT_FILE) && entry_at(ELSEWHERE) & PAGE_WRITABLE);
    CHECK(memcmp(frame_at(ELSEWHERE), frame_at(FLAT_FILE), PAGE_BYTES) == 0 &&
          *frame_at(ELSEWHERE));
}

static void a_move_keeps_pages_and_passes_over_holes(void)
{
    become_pager();
    for (uint64_t page = 1; page < 4; page++)
        DONE(SYS_FLAT_FILL, PAGER, SPAN(page_at(IN_PROGRAM, page), 1), READ_WRITE);
    const uint64_t entry = entry_at(page_at(IN_PROGRAM, 1)) | PAGE_ACCESSED;

    REFUSED(IN_USE, SYS_FLAT_MOVE, PAGER, SPAN(page_at(IN_PROGRAM, 1), 1), page_at(IN_PROGRAM, 2));
    CHECK(CALL(SYS_FLAT_MOVE, PAGER, SPAN(IN_PROGRAM, 9), ELSEWHERE) == 1 && !entry_at(ELSEWHERE));
    /* The end of the target's node cuts it short. */
    CHECK(CALL(SYS_FLAT_MOVE, PAGER, SPAN(page_at(IN_PROGRAM, 1), 9), ELSEWHERE - PAGE_BYTES) == 1);
    CHECK(entry_at(ELSEWHERE - PAGE_BYTES) == entry && !entry_at(page_at(IN_PROGRAM, 1)));
    CHECK(entry_at(page_at(IN_PROGRAM, 2)));
}

static void memory_is_set_aside_and_taken_back(void)
{
    flat_start();
    REFUSED(BAD_CAPABILITY, SYS_FLAT_SET_ASIDE, SPACE, MEMORY, 1);
    REFUSED(BAD_CAPABILITY, SYS_FLAT_SET_ASIDE, PAGER, MEMORY, 1);
    REFUSED(BAD_CAPABILITY, SYS_FLAT_SET_ASIDE, FLAT_SPACE, FLAT_SPACE, 1);
    make_small_memory(3);
    CHECK(CALL(SYS_FLAT_SET_ASIDE, FLAT_SPACE, SMALL, UINT64_MAX) == FLAT_PAGES + 3);
    /* A pool's adjacent pages stay its own. */
    CHECK(CALL(SYS_FLAT_SET_ASIDE, FLAT_SPACE, UNUSED, UINT64_MAX) == FLAT_PAGES + 3);
    DONE(SYS_FLAT_FILL, FLAT_SPACE, SPAN(IN_PROGRAM, 1), READ_WRITE);
    CHECK(CALL(SYS_FLAT_SET_ASIDE, FLAT_SPACE, SMALL, 0) == 0);
    CHECK(CALL(SYS_MEMORY_FREE, SMALL) == FLAT_PAGES + 3 - 4);
}

static void a_pager_waits_for_no_lock(void)
{
    become_pager();
    atomic_flag *lock = &flat_of(flat_table())->is_locked;

    atomic_flag_test_and_set(lock);
    all_steps_are_refused(KERNEL_BUSY, PAGER, SPAN(IN_PROGRAM, 1));
    REFUSED(BUSY, SYS_FLAT_SET_ASIDE, FLAT_SPACE, MEMORY, 0);
    atomic_flag_clear(lock);

    cores_lock(&other_core);
    for (uint64_t number = SYS_FLAT_FILL; number <= SYS_FLAT_MOVE; number++)
        DONE(number, PAGER, SPAN(page_at(IN_PROGRAM, number == SYS_FLAT_BORROW), 1), ELSEWHERE,
             FLAT_FILE);
    cores_unlock();
    CHECK(hardware.spins == 0);
}

static void check_nothing_is_free_yet(void)
{
    CHECK(!entry_at(IN_PROGRAM) && free_pages() == FLAT_PAGES - 4);
}

static void unmapping_waits_for_the_cores_that_run_the_space(void)
{
    other_core_start();
    flat_start();
    DONE(SYS_FLAT_FILL, FLAT_SPACE, SPAN(IN_PROGRAM, 1), READ_WRITE);
    DONE(SYS_FLAT_UNMAP, FLAT_SPACE, SPAN(IN_PROGRAM, 1));
    CHECK(!other_hardware.forgotten_pages && !hardware.spins);

    DONE(SYS_CAPABILITY_COPY, TO_FLAT, CLIENT_TABLE, TO_FLAT);
    OTHER_CALL(SYS_CALL, 0, 0, 0, TO_FLAT);
    flat_enter();
    flat_call_pager();
    DONE(SYS_FLAT_FILL, PAGER, SPAN(IN_PROGRAM, 1), READ_WRITE);
    meanwhile = check_nothing_is_free_yet;
    DONE(SYS_FLAT_UNMAP, PAGER, SPAN(IN_PROGRAM, 1));
    CHECK(!meanwhile && other_hardware.forgotten_page == IN_PROGRAM && free_pages() == FLAT_PAGES);
}

static void an_interrupt_leaves_a_program_where_others_have_the_gates(void)
{
    flat_start();
    flat_enter();
    registers.rip = IN_CALLGATE;
    world_interrupt(LINE_TIMER);
    CHECK(registers.rip == IN_CALLGATE);
}

void test_flat(void)
{
    TEST(a_flat_space_has_one_key_and_no_gates);
    TEST(native_calls_stay_out_of_the_programs_addresses);
    TEST(it_sees_the_scbs_elsewhere_and_cannot_write_them);
    TEST(a_programs_system_calls_are_reflected_whatever_their_number);
    TEST(an_interrupt_leaves_a_program_where_others_have_the_gates);
    TEST(a_pager_acts_only_on_a_flat_space_that_calls_it);
    TEST(a_pager_has_only_the_programs_addresses);
    TEST(pages_are_zeros_from_its_own_memory_and_come_back);
    TEST(only_the_file_area_can_be_borrowed);
    TEST(a_borrowed_page_is_never_writable_but_its_copy_is);
    TEST(a_move_keeps_pages_and_passes_over_holes);
    TEST(memory_is_set_aside_and_taken_back);
    TEST(a_pager_waits_for_no_lock);
    TEST(unmapping_waits_for_the_cores_that_run_the_space);
}
