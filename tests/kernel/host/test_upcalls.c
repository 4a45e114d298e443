/* An upcall's entry and area, the upcalls of faults, and resuming. */
#include <string.h>

#include "kernel/upcall.h"
#include "upcall_world.h"

static void the_entry_must_be_the_components_own(void)
{
    REFUSED(BAD_ARGUMENT, SYS_UPCALLS_SET, CLIENT_BASE);
    REFUSED(BAD_ARGUMENT, SYS_UPCALLS_SET, CALLGATE_ADDRESS);
    REFUSED(BAD_ARGUMENT, SYS_UPCALLS_SET, NON_CANONICAL);
    DONE(SYS_UPCALLS_SET, key_base(CONSTRUCTOR_KEY), 8);
    CHECK(core.component->upcall_entry && core.component->upcall_offset == 8);
    DONE(SYS_UPCALLS_SET, 0);
    CHECK(!core.component->upcall_entry);
}

static void a_fault_shows_every_register_even_while_interruptions_are_held(void)
{
    prepare();
    run_client();
    area->is_held = true;
    fill_registers(7, CODE);
    struct registers before = registers;
    before.vector = FAULT_DIVIDE;
    before.error = 3;
    hardware.fs_base = CODE;
    world_fault(FAULT_DIVIDE, 3);
    CHECK(area->fs_base == CODE && hardware.fs_base == CODE);
    CHECK(has_upcall(FAULT_DIVIDE, CODE) && memcmp(&area->state, &before, sizeof before) == 0);
}

static void a_second_fault_reports_the_first(void)
{
    prepare();
    run_client();
    fault_at(CODE, FAULT_DIVIDE);
    fault_at(ENTRY, FAULT_INVALID_OPCODE);
    CHECK(is_reported(FAULT_DIVIDE, CODE));
}

static void a_fault_beside_an_unread_interruption_is_reported_itself(void)
{
    prepare();
    run_client();
    interrupt();
    fault_at(ENTRY, FAULT_PROTECTION);
    CHECK(is_reported(FAULT_PROTECTION, ENTRY));
}

static void a_fault_in_a_gate_is_fatal(void)
{
    prepare();
    run_client();
    fault_at(IN_CALLGATE, FAULT_INVALID_OPCODE);
    CHECK(is_reported(FAULT_INVALID_OPCODE, IN_CALLGATE) && !area->is_full);
}

static void without_gates_their_address_is_like_any_other(void)
{
    world_start(false);
    prepare();
    run_client();
    fault_at(IN_CALLGATE, FAULT_INVALID_OPCODE);
    CHECK(has_upcall(FAULT_INVALID_OPCODE, IN_CALLGATE));
}

static void without_an_entry_a_fault_is_fatal_and_an_interruption_is_nothing(void)
{
    prepare();
    components[CLIENT_ID]->upcall_entry = 0;
    run_client();
    fill_registers(7, CODE);
    interrupt();
    CHECK(core.component == components[CLIENT_ID] && registers.rip == CODE);
    fault_at(CODE, FAULT_DIVIDE);
    CHECK(is_reported(FAULT_DIVIDE, CODE));
}

static void the_area_must_be_in_one_page_of_ram_that_the_component_can_write(void)
{
    const uint64_t places[] = {SERVER_BASE,
                               AREA + 4,
                               CLIENT_BASE + PAGE_BYTES - 8,
                               CLIENT_BASE + PAGE_BYTES,
                               CLIENT_BASE + 2 * PAGE_BYTES,
                               CLIENT_BASE + 3 * PAGE_BYTES,
                               CLIENT_BASE + LARGE_PAGE_BYTES,
                               DCBS_ADDRESS};

    for (size_t i = 0; i < 2 * COUNT(places); i++) {
        world_start(true);
        prepare();
        place_area(places[i / 2]);
        run_client();
        fill_registers(7, CODE);
        if (i % 2)
            interrupt();
        else
            world_fault(FAULT_DIVIDE, 0);
        CHECK(is_reported(i % 2 ? FAULT_UPCALL : FAULT_DIVIDE, CODE));
    }
}

static void a_resume_loads_every_register_but_gives_no_privilege(void)
{
    REFUSED(NOT_MAPPED, SYS_UPCALL_RESUME, 0);
    prepare();
    run_client();
    fault_at(CODE, FAULT_DIVIDE);
    area->state.rcx = area->state.r11 = 8;
    area->state.vector = BY_SYSRET;
    area->state.cs = KERNEL_CODE;
    area->state.ss = KERNEL_DATA;
    area->state.rflags = ~(uint64_t)FRESH_FLAGS;
    CHECK(CALL(SYS_UPCALL_RESUME, 0) == 7 && !area->is_full);
    CHECK(registers.rip == CODE && registers.rsp == STACK && registers.rdi == 7);
    CHECK(registers.rcx == 8 && registers.r11 == 8 && registers.vector != BY_SYSRET);
    CHECK(registers.cs == USER_CODE && registers.ss == USER_DATA && registers.rflags == 0x254fd7);
}

static void a_resume_leads_neither_into_the_kernel_nor_into_a_gate(void)
{
    const uint64_t places[] = {NON_CANONICAL, IMAGE_MAP, IN_CALLGATE};

    for (size_t i = 0; i < COUNT(places); i++) {
        world_start(true);
        prepare();
        run_client();
        area->state.rip = places[i];
        CALL(SYS_UPCALL_RESUME, 0);
        CHECK(is_reported(FAULT_UPCALL, places[i]));
    }
}

static void a_resume_delivers_what_is_pending_unless_that_is_held(void)
{
    prepare();
    run_client();
    fault_at(CODE, FAULT_DIVIDE);
    interrupt();
    CALL(SYS_UPCALL_RESUME, 0);
    CHECK(has_upcall(UPCALL_INTERRUPTION, CODE) && !area->is_pending && area->state.rcx == 7);
    area->is_held = area->is_pending = true;
    CALL(SYS_UPCALL_RESUME, 0);
    CHECK(registers.rip == CODE && area->is_pending && !area->is_full);
}

static void page_fault(uint64_t address, uint64_t error)
{
    fill_registers(7, CODE);
    registers.vector = FAULT_PAGE;
    registers.error = error;
    upcall_fault(&core, &registers, address);
}

static uint64_t error_reported_on_declining(void)
{
    fault_at(ENTRY, FAULT_INVALID_OPCODE);
    CHECK(is_reported(FAULT_PAGE, CODE));
    return (uint8_t)(registers.rdi >> FAULT_ERROR_SHIFT);
}

static void a_page_fault_tells_nothing_of_a_neighbours_pages(void)
{
    const uint64_t error = PAGE_FAULT_PRESENT | PAGE_FAULT_KEY | PAGE_FAULT_WRITE;

    for (int i = 0; i < 4; i++) {
        bool has_gates = i & 1, is_own = i & 2;

        world_start(has_gates);
        prepare();
        run_client();
        page_fault(is_own ? CLIENT_BASE : SERVER_BASE, error);
        CHECK(area->state.error == (has_gates && !is_own ? PAGE_FAULT_WRITE : error));
        /* The report has it all. */
        CHECK(error_reported_on_declining() == error);
    }
}

static void a_declined_fault_is_reported_as_the_cpu_saw_it(void)
{
    const uint64_t denied = PAGE_FAULT_PRESENT | PAGE_FAULT_KEY;
    const uint64_t faults[][2] = {
        {SERVER_BASE, denied},           {SERVER_BASE, PAGE_FAULT_PRESENT | PAGE_FAULT_FETCH},
        {SERVER_BASE + PAGE_BYTES, 0},   {SERVER_BASE + LARGE_PAGE_BYTES, PAGE_FAULT_WRITE},
        {CLIENT_BASE, PAGE_FAULT_WRITE}, /* its own, which may have been mapped since */
        {IMAGE_MAP, PAGE_FAULT_PRESENT},
    };

    for (size_t i = 0; i < COUNT(faults); i++) {
        world_start(true);
        prepare();
        run_client();
        page_fault(faults[i][0], faults[i][1]);
        CHECK(error_reported_on_declining() == faults[i][1]);
    }
}

static void a_key_that_denies_only_writes_is_blamed_only_for_those(void)
{
    const uint64_t errors[] = {PAGE_FAULT_PRESENT,
                               PAGE_FAULT_PRESENT | PAGE_FAULT_WRITE | PAGE_FAULT_KEY};

    for (size_t i = 0; i < COUNT(errors); i++) {
        world_start(true);
        prepare();
        run_client();
        components[CLIENT_ID]->rights = 2U << 2 * SERVER_KEY;
        page_fault(SERVER_BASE, errors[i]);
        CHECK(error_reported_on_declining() == errors[i]);
    }
}

static void a_nested_fault_leaves_nothing_in_the_report_of_the_first(void)
{
    prepare();
    run_client();
    page_fault(CODE, PAGE_FAULT_FETCH);
    const struct upcall first = *area;

    area->is_full = false;
    page_fault(SERVER_BASE, PAGE_FAULT_PRESENT | PAGE_FAULT_KEY | PAGE_FAULT_WRITE);
    CALL(SYS_UPCALL_RESUME, 0);
    *area = first;
    CHECK(error_reported_on_declining() == PAGE_FAULT_FETCH);
}

static void a_servers_fault_leaves_nothing_in_its_clients_report(void)
{
    struct component *server = components[SERVER_ID];

    prepare();
    zero_pages(physical_to_kernel(paging_find_ram(server->page_table, SERVER_BASE, PAGE_WRITABLE)),
               1);
    server->upcall_entry = SERVER_BASE + PAGE_BYTES;
    server->upcall_offset = SERVER_BASE - component_stack(server, THREAD_ID);
    run_client();
    page_fault(CODE, PAGE_FAULT_FETCH);
    CALL(SYS_CALL, 0, 0, 0, ENDPOINT);
    page_fault(SERVER_BASE, PAGE_FAULT_PRESENT | PAGE_FAULT_WRITE);
    CHECK(core.component == server && registers.rip == server->upcall_entry);
    CALL(SYS_RETURN, 0);
    CHECK(error_reported_on_declining() == PAGE_FAULT_FETCH);
}

void test_upcalls(void)
{
    TEST(the_entry_must_be_the_components_own);
    TEST(a_fault_shows_every_register_even_while_interruptions_are_held);
    TEST(a_second_fault_reports_the_first);
    TEST(a_fault_beside_an_unread_interruption_is_reported_itself);
    TEST(a_fault_in_a_gate_is_fatal);
    TEST(without_gates_their_address_is_like_any_other);
    TEST(without_an_entry_a_fault_is_fatal_and_an_interruption_is_nothing);
    TEST(the_area_must_be_in_one_page_of_ram_that_the_component_can_write);
    TEST(a_resume_loads_every_register_but_gives_no_privilege);
    TEST(a_resume_leads_neither_into_the_kernel_nor_into_a_gate);
    TEST(a_resume_delivers_what_is_pending_unless_that_is_held);
    TEST(a_page_fault_tells_nothing_of_a_neighbours_pages);
    TEST(a_declined_fault_is_reported_as_the_cpu_saw_it);
    TEST(a_key_that_denies_only_writes_is_blamed_only_for_those);
    TEST(a_nested_fault_leaves_nothing_in_the_report_of_the_first);
    TEST(a_servers_fault_leaves_nothing_in_its_clients_report);
}
