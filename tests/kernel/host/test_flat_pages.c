/* What a flat component can and cannot map. */
#include <string.h>

#include "flat_cases.h"

static void it_can_page_only_the_programs_addresses_and_its_own_area(void)
{
    const uint64_t above = FLAT_BASE + key_base(1), own_end = FLAT_BASE + FLAT_OWN_AREA_END;
    const uint64_t refused[][2] = {
        {SPAN(FLAT_START - PAGE_BYTES, 2)},
        {SPAN(FLAT_END - PAGE_BYTES, 2)},
        {SPAN(FLAT_BASE - PAGE_BYTES, 2)},
        {SPAN(FLAT_BASE + KEY_BYTES + SCBS_ADDRESS, 1)},
        {SPAN(FLAT_OWN - PAGE_BYTES, 2)},
        {SPAN(own_end - PAGE_BYTES, 2)},
        {SPAN(above - PAGE_BYTES, 2)},
        {SPAN(-NON_CANONICAL, 1)},
        {SPAN(IN_PROGRAM, 0)},
        {SPAN(IN_PROGRAM + 8, 1)},
        {IN_PROGRAM, IN_PROGRAM + 8},
        {above, FLAT_START},
        {FLAT_START, FLAT_END},
    };
    const uint64_t allowed[] = {FLAT_START, FLAT_BASE - PAGE_BYTES, FLAT_OWN, own_end - PAGE_BYTES,
                                above,      FLAT_END - PAGE_BYTES};

    become_flat();
    for (size_t i = 0; i < COUNT(refused); i++)
        all_are_refused(KERNEL_BAD_ARGUMENT, SYS_FLAT_FILL, 0, refused[i][0], refused[i][1]);
    for (size_t i = 0; i < COUNT(allowed); i++)
        DONE(SYS_FLAT_FILL, 0, SPAN(allowed[i], 1), READ_WRITE);
}

static void pages_are_zeros_from_its_own_memory_and_come_back(void)
{
    static const char zeros[PAGE_BYTES];

    become_flat();
    CHECK(CALL(SYS_FLAT_FILL, 0, SPAN(IN_PROGRAM, 1), READ_WRITE | FLAT_EXECUTE) == 1);
    CHECK((entry_at(0, IN_PROGRAM) & ~PAGE_ADDRESS) == (PAGE_PRESENT | PAGE_USER | PAGE_WRITABLE));
    CHECK(memcmp(frame_at(0, IN_PROGRAM), zeros, PAGE_BYTES) == 0 && free_pages() == SET_ASIDE - 4);

    CHECK(CALL(SYS_FLAT_PROTECT, 0, SPAN(IN_PROGRAM, 3), 0) == MAPPED(1));
    CHECK((entry_at(0, IN_PROGRAM) & PAGE_ACCESS) == PAGE_NO_EXECUTE);
    for (uint64_t page = 1; free_pages(); page++)
        DONE(SYS_FLAT_FILL, 0, SPAN(page_at(IN_PROGRAM, page), 1), FLAT_READ);
    CHECK((entry_at(0, page_at(IN_PROGRAM, 1)) & PAGE_ACCESS) == (PAGE_PRESENT | PAGE_NO_EXECUTE));
    REFUSED(OUT_OF_MEMORY, SYS_FLAT_FILL, 0, SPAN(IN_PROGRAM - PAGE_BYTES, 1), FLAT_READ);
    REFUSED(OUT_OF_MEMORY, SYS_FLAT_SHARE, 0, SPAN(ELSEWHERE, 1), 0, 0, IN_PROGRAM);
    ledger_check();
    CHECK(CALL(SYS_FLAT_LOOK, 0, SPAN(IN_PROGRAM, 99)) == MAPPED(MAX_PAGES_PER_CALL));
    CHECK(CALL(SYS_FLAT_UNMAP, 0, SPAN(IN_PROGRAM, 99)) == MAPPED(MAX_PAGES_PER_CALL));
    CHECK(CALL(SYS_FLAT_UNMAP, 0, SPAN(IN_PROGRAM, 99)) == MAX_PAGES_PER_CALL);
    DONE(SYS_FLAT_UNMAP, 0, SPAN(page_at(IN_PROGRAM, MAX_PAGES_PER_CALL), 99));
    CHECK(free_pages() == SET_ASIDE && !paging_root(root(0))[0]);
    /* One step passes all that has no node. */
    CHECK(CALL(SYS_FLAT_LOOK, 0, FLAT_START, FLAT_BASE) ==
          (long)(FLAT_BASE - FLAT_START) / PAGE_BYTES);
}

static void of_the_library_os_only_the_program_and_the_files_can_be_borrowed(void)
{
    const uint64_t refused[] = {FLAT_FILE - PAGE_BYTES,
                                FLAT_FILE + ROOT_ENTRY_BYTES,
                                FLAT_FILE + 8,
                                FLAT_BASE + HEAP_AREA,
                                FLAT_BASE + STACK_AREA,
                                FLAT_BASE + KEY_BYTES + SCBS_ADDRESS,
                                page_at(FLAT_BASE + FLAT_ROOT_AREA, 1),
                                FLAT_BASE - PAGE_BYTES, /* its second page */
                                -PAGE_BYTES,
                                -NON_CANONICAL};

    flat_start();
    DONE(SYS_PAGE_TABLE_MAP, FLAT_SPACE, FLAT_BASE | MAP_WRITABLE, 1, MEMORY);
    flat_enter();
    DONE(SYS_FLAT_ADD_ROOT, 1);
    for (size_t i = 0; i < COUNT(refused); i++)
        REFUSED(BAD_ARGUMENT, SYS_FLAT_SHARE, 0, SPAN(IN_PROGRAM, 2), 0, 0, refused[i]);
    REFUSED(BAD_ARGUMENT, SYS_FLAT_SHARE, 0, SPAN(IN_PROGRAM, 1), 0, 2, FLAT_FILE);

    CHECK(CALL(SYS_FLAT_SHARE, 0, SPAN(IN_PROGRAM, 9), FLAT_SAME_ACCESS, 0, FLAT_BASE) ==
          MAPPED(1));
    CHECK((entry_at(0, IN_PROGRAM) & (PAGE_PRESENT | PAGE_WRITABLE)) == PAGE_PRESENT);
    REFUSED(IN_USE, SYS_FLAT_SHARE, 0, SPAN(IN_PROGRAM, 1), 0, 0, FLAT_FILE);
    CHECK(CALL(SYS_FLAT_SHARE, 0, SPAN(ELSEWHERE, 9), 0, 0, page_at(FLAT_BASE, 1)) == 9);
    const long pages = CALL(SYS_FLAT_SHARE, 1, SPAN(IN_PROGRAM, 99), 0, 0, FLAT_FILE);
    CHECK(pages >= MAPPED(1) && pages <= MAPPED(MAX_PAGES_PER_CALL));
}

static void a_borrowed_page_is_never_writable_but_its_copy_is(void)
{
    become_flat();
    DONE(SYS_FLAT_SHARE, 0, SPAN(IN_PROGRAM, 1), READ_WRITE, 0, FLAT_FILE);
    CHECK(frame_at(0, IN_PROGRAM) == frame_at(0, FLAT_FILE));
    CHECK((entry_at(0, IN_PROGRAM) & (PAGE_PRESENT | PAGE_WRITABLE)) == PAGE_PRESENT);
    DONE(SYS_FLAT_SHARE, 0, SPAN(ELSEWHERE, 1), READ_WRITE, 0, IN_PROGRAM);
    CHECK(!(entry_at(0, ELSEWHERE) & PAGE_WRITABLE));
    DONE(SYS_FLAT_PROTECT, 0, SPAN(ELSEWHERE, 1), READ_WRITE);
    CHECK((entry_at(0, ELSEWHERE) & (PAGE_PRESENT | PAGE_WRITABLE)) == PAGE_PRESENT);

    DONE(SYS_FLAT_FILL, 0, SPAN(ELSEWHERE, 1), READ_WRITE | FLAT_BORROWED);
    const char *copy = frame_at(0, ELSEWHERE);
    CHECK(copy != frame_at(0, FLAT_FILE) && entry_at(0, ELSEWHERE) & PAGE_WRITABLE);
    CHECK(memcmp(copy, frame_at(0, FLAT_FILE), PAGE_BYTES) == 0 && *copy);
}

static void check_it_is_copied(uint64_t address)
{
    const char *original = frame_at(0, address);

    CHECK(CALL(SYS_FLAT_FILL, 0, SPAN(address, 2), READ_WRITE) == MAPPED(1));
    CHECK(frame_at(0, address) != original);
}

static void a_fill_copies_only_its_first_page(void)
{
    become_flat();
    for (uint64_t page = 0; page < 2; page++)
        DONE(SYS_FLAT_SHARE, 0, SPAN(page_at(IN_PROGRAM, page), 1), FLAT_READ, 0, FLAT_FILE);
    check_it_is_copied(IN_PROGRAM);
    CHECK(entry_at(0, page_at(IN_PROGRAM, 1)) & PAGE_IS_BORROWED);
}

static void a_strangers_frame_is_never_taken_over(void)
{
    flat_start();
    DONE(SYS_PAGE_TABLE_MAP, FLAT_SPACE, FLAT_BASE, 1, MEMORY);
    /* Like the image's pages, the SCBs have no record. */
    *paging_entry(root(0), FLAT_FILE + PAGE_BYTES, 1, NULL) =
        kernel_to_physical(scbs) | PAGE_ACCESSED | paging_key(FLAT_KEY);
    memory_release(kernel_to_physical(frame_at(0, FLAT_FILE)));
    flat_enter();
    DONE(SYS_FLAT_SHARE, 0, SPAN(IN_PROGRAM, 1), FLAT_READ, 0, FLAT_BASE);
    DONE(SYS_FLAT_SHARE, 0, SPAN(ELSEWHERE, 1), FLAT_READ, 0, FLAT_FILE + PAGE_BYTES);
    flat_call_root();
    DONE(SYS_PAGE_TABLE_UNMAP, FLAT_SPACE, FLAT_BASE, 1);
    flat_enter();
    check_it_is_copied(IN_PROGRAM);
    check_it_is_copied(ELSEWHERE);
}

static void after_a_fork_the_first_writer_copies_and_the_last_takes_over(void)
{
    become_flat();
    DONE(SYS_FLAT_ADD_ROOT, 1);
    DONE(SYS_FLAT_FILL, 0, SPAN(IN_PROGRAM, 1), READ_WRITE | FLAT_EXECUTE);
    DONE(SYS_FLAT_PROTECT, 0, SPAN(IN_PROGRAM, 1), FLAT_SAME_ACCESS | FLAT_BORROWED);
    DONE(SYS_FLAT_SHARE, 1, SPAN(IN_PROGRAM, 1), FLAT_SAME_ACCESS, 0, IN_PROGRAM);
    char *original = frame_at(0, IN_PROGRAM);

    *original = 7;
    CHECK(entry_at(1, IN_PROGRAM) == entry_at(0, IN_PROGRAM));
    CHECK((entry_at(1, IN_PROGRAM) & PAGE_ACCESS) == PAGE_PRESENT);
    check_it_is_copied(IN_PROGRAM);
    const uint64_t free = free_pages();

    REFUSED(IN_USE, SYS_FLAT_FILL, 1, SPAN(IN_PROGRAM, 1), READ_WRITE | FLAT_ONLY_NEW);
    CHECK(CALL(SYS_FLAT_FILL, 1, SPAN(IN_PROGRAM, 2), READ_WRITE) == MAPPED(1));
    CHECK(frame_at(1, IN_PROGRAM) == original && entry_at(1, IN_PROGRAM) & PAGE_WRITABLE);
    CHECK(*frame_at(0, IN_PROGRAM) == 7 && free_pages() == free);
}

static void a_shared_page_stays_shared_when_it_is_filled(void)
{
    become_flat();
    DONE(SYS_FLAT_FILL, 0, SPAN(FLAT_OWN, 1), READ_WRITE);
    DONE(SYS_FLAT_SHARE, 0, SPAN(IN_PROGRAM, 1), FLAT_READ, 0, FLAT_OWN);
    CHECK(!(entry_at(0, IN_PROGRAM) & PAGE_WRITABLE));
    DONE(SYS_FLAT_FILL, 0, SPAN(IN_PROGRAM, 1), READ_WRITE);
    CHECK(entry_at(0, IN_PROGRAM) == entry_at(0, FLAT_OWN));
    CHECK(entry_at(0, IN_PROGRAM) & PAGE_WRITABLE);
}

void test_flat_pages(void)
{
    TEST(it_can_page_only_the_programs_addresses_and_its_own_area);
    TEST(pages_are_zeros_from_its_own_memory_and_come_back);
    TEST(of_the_library_os_only_the_program_and_the_files_can_be_borrowed);
    TEST(a_borrowed_page_is_never_writable_but_its_copy_is);
    TEST(a_fill_copies_only_its_first_page);
    TEST(a_strangers_frame_is_never_taken_over);
    TEST(after_a_fork_the_first_writer_copies_and_the_last_takes_over);
    TEST(a_shared_page_stays_shared_when_it_is_filled);
}
