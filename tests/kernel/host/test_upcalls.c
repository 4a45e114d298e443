/* Upcalls. The root is the scheduler, and the client takes them on THREAD. */
#include <string.h>

#include "directed.h"
#include "kernel/abi/errors.h"
#include "kernel/abi/fault.h"
#include "kernel/abi/upcall.h"
#include "kernel/upcall.h"

#define ENTRY (CLIENT_BASE + 0x5000)
#define CODE (CLIENT_BASE + 0x6000)
#define AREA (CLIENT_BASE + 0x100)
#define STACK (CLIENT_BASE + 0x800)
#define SECRET 0x5ec2e75ec2e75ec2

enum {
    STRANGE_FLAGS = FRESH_FLAGS | 0x401,
};

static unsigned char *page; /* the client's first */
static struct upcall *area;

static void place_area(uint64_t address)
{
    components[CLIENT_ID]->upcall_offset =
        address - component_stack(components[CLIENT_ID], THREAD_ID);
}

static void run_client(void)
{
    core.events->pending = 0;
    CALL(SYS_DISPATCH, THREAD_ID, key_base(CONSTRUCTOR_KEY));
}

/* Leaves the root active, and the client with upcalls on. */
static void prepare(void)
{
    DONE(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE | MAP_WRITABLE, 1, MEMORY);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, page_at(CLIENT_BASE, 1), 1, MEMORY);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, page_at(CLIENT_BASE, 2) | MAP_DEVICE | MAP_WRITABLE, 1, MEMORY,
         DEVICE, page_at(0, DEVICE_FRAME));
    DONE(SYS_PAGE_TABLE_MAP, SPACE, SERVER_BASE | MAP_WRITABLE, 1, MEMORY);
    page = physical_to_kernel(*paging_entry(held(SPACE)->page_table, CLIENT_BASE, 1, NULL) &
                              PAGE_ADDRESS);
    memset(page, 0, PAGE_BYTES);
    area = (struct upcall *)(page + AREA % PAGE_BYTES);
    *(uint64_t *)(page + STACK % PAGE_BYTES) = CODE + 1;

    DONE(SYS_ENDPOINT_CREATE, ROOT, ROOT_TABLE, NEW, 0, FUNCTION);
    DONE(SYS_CORE_SET_FAULT_HANDLER, CORE, NEW);
    DONE(SYS_CAPABILITY_COPY, ENDPOINT, CLIENT_TABLE, ENDPOINT);
    DONE(SYS_CORE_SET_SCHEDULER, CORE, ROOT_THREAD, EVENTS);
    DONE(SYS_CAPABILITY_COPY, THREAD, ROOT_TABLE, THREAD_SLOTS + THREAD_ID);
    components[CLIENT_ID]->upcall_entry = ENTRY;
    place_area(AREA);
}

static void fill_registers(uint64_t value, uint64_t ip)
{
    for (uint64_t *each = &registers.r15; each <= &registers.rax; each++)
        *each = value;
    registers.rip = ip;
    registers.rsp = STACK;
    registers.rflags = STRANGE_FLAGS;
}

/* The scheduler preempts THREAD, interrupts it, and lets it go on. */
static void interrupt(void)
{
    world_interrupt(LINE_TIMER);
    DONE(SYS_THREAD_INTERRUPT, THREAD);
    run_client();
}

static void fault_at(uint64_t ip, unsigned vector)
{
    fill_registers(7, ip);
    world_fault(vector, 3);
}

static bool has_upcall(uint64_t vector, uint64_t ip)
{
    return core.component == components[CLIENT_ID] && registers.rip == ENTRY &&
           registers.rsp == AREA && registers.rdi == AREA && registers.rflags == FRESH_FLAGS &&
           area->is_full && area->state.vector == vector && area->state.rip == ip;
}

static bool is_reported(uint64_t cause, uint64_t ip)
{
    return !components[CLIENT_ID]->live_identity && core.component->id == CONSTRUCTOR_ID &&
           (uint8_t)registers.rdi == cause && registers.r8 == ip;
}

static bool shows_secret(void)
{
    for (const uint64_t *each = &area->state.r15; each <= &area->fs_base; each++) {
        if (*each == SECRET)
            return true;
    }
    return false;
}

static void a_dismissed_thread_ends_once_it_is_interrupted_and_home(void)
{
    prepare();
    REFUSED(BAD_CAPABILITY, SYS_THREAD_DISMISS, THREAD, TIMER);
    REFUSED(BAD_CAPABILITY, SYS_THREAD_DISMISS, CLIENT, CORE);
    DONE(SYS_THREAD_DISMISS, THREAD, CORE);
    run_client();
    CALL(SYS_CALL, 0, 0, 0, ENDPOINT);
    interrupt();
    CHECK(core.component == components[SERVER_ID]);
    CALL(SYS_RETURN, 0);
    CHECK(threads[THREAD_ID]->state == THREAD_ENDED && !area->is_full);
    CHECK(components[CLIENT_ID]->live_identity && core.events->pending == 1 << LINE_THREAD_ENDED);
}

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

static void only_a_held_thread_of_this_core_can_be_interrupted(void)
{
    DONE(SYS_THREAD_CREATE, MEMORY, NEW, FREE_ID, CLIENT, CLIENT_BASE, 1);
    REFUSED(BAD_CAPABILITY, SYS_THREAD_INTERRUPT, NEW);
    REFUSED(BAD_CAPABILITY, SYS_THREAD_INTERRUPT, CLIENT);
    DONE(SYS_THREAD_INTERRUPT, THREAD);
    CHECK(CALL(SYS_THREAD_CALLS_FOR, THREAD, components[CLIENT_ID]->identity, true) == 1);
    /* The caller's own, which takes no upcalls, simply goes on. */
    DONE(SYS_THREAD_INTERRUPT, ROOT_THREAD);
    CHECK(component_alive(dcbs[BOOT_THREAD_ID].frames[0].component) == core.component);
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

static void an_interruption_shows_every_register_unless_it_is_held(void)
{
    prepare();
    run_client();
    fill_registers(7, CODE);
    area->is_held = true;
    interrupt();
    CHECK(registers.rip == CODE && area->is_pending && !area->is_full);
    area->is_held = area->is_pending = false;
    interrupt();
    CHECK(has_upcall(UPCALL_INTERRUPTION, CODE) && !area->is_pending);
    CHECK(area->state.rcx == 7 && area->state.r11 == 7 && area->state.rflags == STRANGE_FLAGS);
    interrupt();
    CHECK(has_upcall(UPCALL_INTERRUPTION, CODE) && area->is_pending);
}

static void enter_server_and_interrupt(void)
{
    prepare();
    run_client();
    fill_registers(7, CODE);
    CALL(SYS_CALL, 0, 0, 0, ENDPOINT);
    fill_registers(SECRET, SERVER_BASE);
    registers.error = SECRET;
    interrupt();
    CHECK(core.component == components[SERVER_ID] && registers.rip == SERVER_BASE);
    CHECK(!area->is_full && !area->is_pending);
}

static void an_interruption_waits_for_the_return_and_shows_nothing_of_the_server(void)
{
    enter_server_and_interrupt();
    CALL(SYS_RETURN, 1, 2, SECRET, SECRET, 3, SECRET);
    CHECK(has_upcall(UPCALL_INTERRUPTION, CODE) && !shows_secret());
    CHECK(area->state.rdi == 1 && area->state.rsi == 2 && area->state.r8 == 3);
}

static void an_interruption_outlasts_the_server(void)
{
    enter_server_and_interrupt();
    component_stop(components[SERVER_ID]);
    CALL(SYS_SET_FS_BASE, 0);
    CHECK(has_upcall(UPCALL_INTERRUPTION, CODE) && !shows_secret());
    CHECK((long)area->state.rdi == JANUS_SERVER_DIED);
}

static void an_interrupted_thread_ends_with_its_component(void)
{
    enter_server_and_interrupt();
    component_stop(components[CLIENT_ID]);
    CALL(SYS_RETURN, 0);
    CHECK(threads[THREAD_ID]->state == THREAD_ENDED && !area->is_full);
}

static void an_interruption_does_not_save_a_thread_whose_stack_is_corrupt(void)
{
    for (uint32_t top = 0; top < 2; top++) {
        world_start(true);
        enter_server_and_interrupt();
        /* Below the floor; or above it, and for a thread that the SCB cannot name. */
        threads[THREAD_ID]->floor = !top;
        dcbs[THREAD_ID].top = top * sizeof(struct frame);
        core.scb->thread = top ? 0 : THREAD_ID;
        CALL(SYS_SET_FS_BASE, 0);
        CHECK(threads[THREAD_ID]->state == THREAD_ENDED && !area->is_full);
    }
}

static void a_thread_that_nobody_interrupted_is_not_saved_either(void)
{
    prepare();
    run_client();
    core.scb->thread = 0;
    CALL(SYS_SET_FS_BASE, 0);
    CHECK(threads[THREAD_ID]->state == THREAD_ENDED && !area->is_full);
}

static void the_kernel_finishes_a_return_that_a_gate_has_committed(void)
{
    const uint64_t places[] = {gates_page.after_return.start, gates_page.after_return.end - 1,
                               gates_page.after_answer.start, gates_page.kernel_call.end};

    prepare();
    run_client();
    for (size_t i = 0; i < COUNT(places); i++) {
        bool is_by_kernel = places[i] == gates_page.kernel_call.end;

        area->is_full = false;
        fill_registers(SECRET, places[i]);
        registers.rdi = registers.rsi = registers.r8 = 1;
        registers.rsp = is_by_kernel ? STACK : SECRET;
        dcbs[THREAD_ID].frames[0].sp = is_by_kernel ? SECRET : STACK;
        interrupt();
        CHECK(has_upcall(UPCALL_INTERRUPTION, CODE + 1) && !shows_secret());
        CHECK(area->state.rsp == STACK + 8 && area->state.rdi == 1);
    }
}

static void a_call_that_has_begun_is_made_first(void)
{
    const uint64_t places[] = {IN_CALLGATE, gates_page.kernel_call.start};

    prepare();
    run_client();
    for (size_t i = 0; i < 2 * COUNT(places); i++) {
        area->is_full = false;
        fill_registers(SECRET, places[i / 2]);
        registers.r10 = i % 2 ? ENDPOINT : EMPTY;
        interrupt();
        if (i % 2) {
            CHECK(core.component == components[SERVER_ID] && !area->is_full);
            CHECK(registers.r12 == components[CLIENT_ID]->identity);
            CALL(SYS_RETURN, 0);
        }
        CHECK(has_upcall(UPCALL_INTERRUPTION, CODE + 1) && !shows_secret());
        CHECK((long)area->state.rdi == (i % 2 ? 0 : JANUS_REVOKED));
    }
}

static void a_jumper_that_is_interrupted_in_the_gates_stops(void)
{
    const uint64_t places[] = {gates_page.after_return.start - 1, gates_page.after_return.end,
                               gates_page.kernel_call.end};

    for (size_t i = 0; i < COUNT(places); i++) {
        world_start(true);
        prepare();
        run_client();
        fill_registers(7, places[i]);
        dcbs[THREAD_ID].frames[0].sp = STACK;
        /* The kernel reads no return address for it from another's memory. */
        if (places[i] == gates_page.kernel_call.end)
            registers.rsp = SERVER_BASE;
        interrupt();
        CHECK(is_reported(FAULT_UPCALL, places[i]));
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

static void a_page_fault_tells_nothing_of_a_neighbours_pages(void)
{
    const uint64_t error = PAGE_FAULT_PRESENT | PAGE_FAULT_KEY | PAGE_FAULT_WRITE;

    for (int i = 0; i < 4; i++) {
        bool has_gates = i & 1, is_own = i & 2;

        world_start(has_gates);
        prepare();
        run_client();
        fill_registers(7, CODE);
        registers.vector = FAULT_PAGE;
        registers.error = error;
        upcall_fault(&core, &registers, is_own ? CLIENT_BASE : SERVER_BASE);
        CHECK(area->state.error == (has_gates && !is_own ? PAGE_FAULT_WRITE : error));
        /* The report has it all. */
        fault_at(ENTRY, FAULT_INVALID_OPCODE);
        CHECK(is_reported(FAULT_PAGE, CODE) &&
              (uint8_t)(registers.rdi >> FAULT_ERROR_SHIFT) == error);
    }
}

void test_upcalls(void)
{
    TEST(a_dismissed_thread_ends_once_it_is_interrupted_and_home);
    TEST(the_entry_must_be_the_components_own);
    TEST(only_a_held_thread_of_this_core_can_be_interrupted);
    TEST(a_fault_shows_every_register_even_while_interruptions_are_held);
    TEST(a_second_fault_reports_the_first);
    TEST(a_fault_beside_an_unread_interruption_is_reported_itself);
    TEST(a_fault_in_a_gate_is_fatal);
    TEST(without_gates_their_address_is_like_any_other);
    TEST(without_an_entry_a_fault_is_fatal_and_an_interruption_is_nothing);
    TEST(the_area_must_be_in_one_page_of_ram_that_the_component_can_write);
    TEST(an_interruption_shows_every_register_unless_it_is_held);
    TEST(an_interruption_waits_for_the_return_and_shows_nothing_of_the_server);
    TEST(an_interruption_outlasts_the_server);
    TEST(an_interrupted_thread_ends_with_its_component);
    TEST(an_interruption_does_not_save_a_thread_whose_stack_is_corrupt);
    TEST(a_thread_that_nobody_interrupted_is_not_saved_either);
    TEST(the_kernel_finishes_a_return_that_a_gate_has_committed);
    TEST(a_call_that_has_begun_is_made_first);
    TEST(a_resume_loads_every_register_but_gives_no_privilege);
    TEST(a_resume_leads_neither_into_the_kernel_nor_into_a_gate);
    TEST(a_resume_delivers_what_is_pending_unless_that_is_held);
    TEST(a_page_fault_tells_nothing_of_a_neighbours_pages);
    TEST(a_jumper_that_is_interrupted_in_the_gates_stops);
}
