/* The roots of a flat space, and the cores that are in them. */
#include "flat_cases.h"
#include "tlb_model.h"

/* The other core runs a thread of the flat component in root 1. This one runs the root. */
static void start_in_root_1(void)
{
    other_core_start_scheduler();
    flat_start();
    DONE(SYS_PAGE_TABLE_EXTEND, MEMORY, FLAT_SPACE, FLAT_BASE + STACK_AREA, 2);
    flat_dispatch(&other_core, OTHER_SCHEDULER_TABLE);
    CHECK(OTHER_CALL(SYS_FLAT_ADD_ROOT, 1) > 0 && OTHER_CALL(SYS_FLAT_ENTER, 1) == 0);
}

static void roots_have_numbers_and_are_paid_for(void)
{
    become_flat();
    REFUSED(BAD_ARGUMENT, SYS_FLAT_ADD_ROOT, 0);
    REFUSED(BAD_ARGUMENT, SYS_FLAT_ADD_ROOT, FLAT_MAX_ROOTS);
    DONE(SYS_FLAT_ADD_ROOT, FLAT_MAX_ROOTS - 1);
    REFUSED(BAD_ARGUMENT, SYS_FLAT_ADD_ROOT, FLAT_MAX_ROOTS - 1);
    CHECK(free_pages() == SET_ASIDE - 3 && paging_serial(root(FLAT_MAX_ROOTS - 1)));
    /* The page that this number would stand for is one that the component has written. */
    DONE(SYS_FLAT_FILL, 0, SPAN(FLAT_OWN, 1), READ_WRITE);
    all_are_refused(KERNEL_BAD_ARGUMENT, SYS_FLAT_DROP_ROOT, FLAT_MAX_ROOTS, SPAN(IN_PROGRAM, 1));
    all_are_refused(KERNEL_BAD_ARGUMENT, SYS_FLAT_DROP_ROOT, 1, SPAN(IN_PROGRAM, 1));

    uint64_t count = 0;
    while (free_pages() >= 3)
        DONE(SYS_FLAT_ADD_ROOT, ++count);
    REFUSED(OUT_OF_MEMORY, SYS_FLAT_ADD_ROOT, count + 1);
    ledger_check();
    while (count)
        DONE(SYS_FLAT_DROP_ROOT, count--);
    CHECK(free_pages() == SET_ASIDE - 5);
}

static void a_root_stays_while_it_has_pages_or_threads(void)
{
    start_in_root_1();
    flat_enter();
    REFUSED(IN_USE, SYS_FLAT_DROP_ROOT, 1);
    CHECK(OTHER_CALL(SYS_FLAT_ENTER, 0) == 0);
    DONE(SYS_FLAT_FILL, 1, SPAN(IN_PROGRAM, 1), READ_WRITE);
    REFUSED(IN_USE, SYS_FLAT_DROP_ROOT, 1);
    DONE(SYS_FLAT_UNMAP, 1, SPAN(IN_PROGRAM, 1));
    DONE(SYS_FLAT_DROP_ROOT, 1);
    REFUSED(IN_USE, SYS_FLAT_DROP_ROOT, 0);
    CHECK(free_pages() == SET_ASIDE);
}

static void a_thread_stays_in_its_root_across_calls_and_preemptions(void)
{
    start_in_root_1();
    CHECK(other_hardware.control3 == root(1) && other_core.thread->dcb->page_table == root(1));
    OTHER_CALL(SYS_CALL, 0, 0, 0, TO_ROOT);
    CHECK(other_hardware.control3 == hardware.control3);
    OTHER_CALL(SYS_RETURN, 0);
    CHECK(other_hardware.control3 == root(1));

    DONE(SYS_TIMER_NOTIFY, TIMER, 1);
    world_deliver(&other_core);
    CHECK(other_hardware.control3 != root(1));
    other_core.events->pending = 0;
    OTHER_CALL(SYS_DISPATCH, FLAT_THREAD_ID, other_registers.rip);
    CHECK(other_hardware.control3 == root(1));

    /* A visitor would take the root back to its caller's frame. */
    flat_enter();
    REFUSED(IN_USE, SYS_FLAT_ENTER, 1);
}

static void check_the_space_is_locked(void)
{
    CHECK(atomic_flag_test_and_set(&the_flat()->is_locked));
}

static void a_core_has_left_its_root_before_that_can_be_dropped(void)
{
    start_in_root_1();
    tlb_model_before_load = check_the_space_is_locked;
    CHECK(OTHER_CALL(SYS_FLAT_ENTER, 0) == 0);
    tlb_model_before_load = NULL;
    CHECK(other_core.cpu.last_loaded == root(0));
}

static void all_roots_show_what_lasts_under_the_key(void)
{
    start_in_root_1();
    DONE(SYS_PAGE_TABLE_MAP, FLAT_SPACE, (FLAT_BASE + STACK_AREA) | MAP_WRITABLE, 1, MEMORY);
    DONE(SYS_PAGE_TABLE_MAP, FLAT_SPACE, (FLAT_BASE + REGION_AREA) | MAP_WRITABLE, 1, MEMORY);
    CHECK(OTHER_CALL(SYS_FLAT_ADD_ROOT, 2) > 0);
    CHECK(OTHER_CALL(SYS_FLAT_FILL, 2, SPAN(FLAT_OWN, 1), READ_WRITE) == 1);
    CHECK(entry_at(1, FLAT_BASE + STACK_AREA) && entry_at(1, FLAT_OWN) && entry_at(0, FLAT_OWN));
    /* Its nodes go with the page, and the root would keep the way to them. */
    CHECK(!entry_at(2, FLAT_BASE + REGION_AREA));
    CHECK(!(*paging_key_entries(held(SPACE)->page_table, CLIENT_KEY) & NODE_IS_SHARED));

    DONE(SYS_PAGE_TABLE_UNMAP, FLAT_SPACE, FLAT_BASE + STACK_AREA, 1);
    CHECK(other_hardware.forgotten_page == FLAT_BASE + STACK_AREA);
    flat_enter();
    DONE(SYS_FLAT_UNMAP, 2, SPAN(FLAT_OWN, 1));
    CHECK(other_hardware.forgotten_page == FLAT_OWN);
}

static void check_nothing_is_free_yet(void)
{
    CHECK(!entry_at(1, IN_PROGRAM) && free_pages() == SET_ASIDE - 3 - 4);
}

static void unmapping_waits_for_just_the_cores_in_that_root(void)
{
    start_in_root_1();
    flat_enter();
    other_hardware.forgotten_pages = hardware.spins = 0;
    DONE(SYS_FLAT_FILL, 0, SPAN(IN_PROGRAM, 1), READ_WRITE);
    DONE(SYS_FLAT_UNMAP, 0, SPAN(IN_PROGRAM, 1));
    CHECK(!other_hardware.forgotten_pages && !hardware.spins);

    DONE(SYS_FLAT_FILL, 1, SPAN(IN_PROGRAM, 1), READ_WRITE);
    meanwhile = check_nothing_is_free_yet;
    DONE(SYS_FLAT_UNMAP, 1, SPAN(IN_PROGRAM, 1));
    CHECK(!meanwhile && other_hardware.forgotten_page == IN_PROGRAM);
    CHECK(free_pages() == SET_ASIDE - 3);
}

static long clear_all(void)
{
    long status;

    for (int steps = 0; (status = CALL(SYS_FLAT_CLEAR, FLAT_SPACE)) > 0; steps++)
        CHECK(steps < 200);
    return status;
}

static void clearing_takes_back_every_root_and_page_once_the_threads_have_gone(void)
{
    const uint64_t places[][2] = {{0, FLAT_START},
                                  {0, FLAT_OWN},
                                  {1, FLAT_END - PAGE_BYTES},
                                  {5, FLAT_BASE + key_base(1)},
                                  {5, FLAT_BASE - PAGE_BYTES}};

    start_in_root_1();
    CHECK(OTHER_CALL(SYS_FLAT_ADD_ROOT, 5) > 0 && OTHER_CALL(SYS_FLAT_ADD_ROOT, 3) > 0);
    for (size_t i = 0; i < COUNT(places); i++)
        CHECK(OTHER_CALL(SYS_FLAT_FILL, places[i][0], SPAN(places[i][1], 1), 0) == 1);
    paging_root(0)[0] = FAR; /* a number without a root leads to no page table */
    CHECK(clear_all() == KERNEL_IN_USE && root(1));
    paging_root(0)[0] = 0;

    DONE(SYS_COMPONENT_STOP, FLAT);
    DONE(SYS_CAPABILITY_DELETE, OTHER_SCHEDULER_TABLE, THREAD_SLOTS + FLAT_THREAD_ID);
    DONE(SYS_THREAD_DESTROY, FLAT_THREAD);
    CHECK(clear_all() == 0 && free_pages() == SET_ASIDE && entry_at(0, FLAT_FILE));
}

void test_flat_roots(void)
{
    TEST(roots_have_numbers_and_are_paid_for);
    TEST(a_root_stays_while_it_has_pages_or_threads);
    TEST(a_thread_stays_in_its_root_across_calls_and_preemptions);
    TEST(a_core_has_left_its_root_before_that_can_be_dropped);
    TEST(all_roots_show_what_lasts_under_the_key);
    TEST(unmapping_waits_for_just_the_cores_in_that_root);
    TEST(clearing_takes_back_every_root_and_page_once_the_threads_have_gone);
}
