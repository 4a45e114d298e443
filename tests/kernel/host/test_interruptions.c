/* Where an interruption finds its thread, and what the upcall shows of that place. */
#include "upcall_world.h"

#define SECRET 0x5ec2e75ec2e75ec2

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

void test_interruptions(void)
{
    TEST(a_dismissed_thread_ends_once_it_is_interrupted_and_home);
    TEST(only_a_held_thread_of_this_core_can_be_interrupted);
    TEST(an_interruption_shows_every_register_unless_it_is_held);
    TEST(an_interruption_waits_for_the_return_and_shows_nothing_of_the_server);
    TEST(an_interruption_outlasts_the_server);
    TEST(an_interrupted_thread_ends_with_its_component);
    TEST(an_interruption_does_not_save_a_thread_whose_stack_is_corrupt);
    TEST(a_thread_that_nobody_interrupted_is_not_saved_either);
    TEST(the_kernel_finishes_a_return_that_a_gate_has_committed);
    TEST(a_call_that_has_begun_is_made_first);
    TEST(a_jumper_that_is_interrupted_in_the_gates_stops);
}
