#include <string.h>

#include "directed.h"

/* Whether the call ends the system. */
static bool halts(uint64_t number, uint64_t first, uint64_t second)
{
    jmp_buf outer;
    volatile bool has_returned = false;

    memcpy(outer, on_halt, sizeof outer);
    if (setjmp(on_halt) == 0) {
        CALL(number, first, second);
        has_returned = true;
    }
    memcpy(on_halt, outer, sizeof outer);
    return !has_returned;
}

static void each_call_needs_its_own_capability(void)
{
    REFUSED(BAD_CAPABILITY, SYS_CORE_SET_FAULT_HANDLER, TIMER, ENDPOINT);
    REFUSED(BAD_CAPABILITY, SYS_CORE_SET_FAULT_HANDLER, CORE, SERVER);
    REFUSED(BAD_CAPABILITY, SYS_CORE_SET_SCHEDULER, TIMER, THREAD, EVENTS);
    REFUSED(BAD_CAPABILITY, SYS_CORE_SET_SCHEDULER, CORE, CLIENT, EVENTS);
    REFUSED(BAD_CAPABILITY, SYS_CORE_SET_SCHEDULER, CORE, THREAD, DEVICE, FRAMES_BASE);
    DONE(SYS_CORE_SET_SCHEDULER, CORE, THREAD, EVENTS);
    REFUSED(BAD_CAPABILITY, SYS_CORE_START_SCHEDULER, TIMER);
    REFUSED(BAD_CAPABILITY, SYS_CORE_HALT, TIMER);
    REFUSED(BAD_CAPABILITY, SYS_TIMER_SET, CORE, 1);
    REFUSED(BAD_CAPABILITY, SYS_TIMER_IDLE, CORE);
    REFUSED(BAD_CAPABILITY, SYS_TIMER_NOTIFY, CORE, 1);
    REFUSED(BAD_CAPABILITY, SYS_COUNTER_READ, CORE, 0);
    REFUSED(BAD_CAPABILITY, SYS_PORT_READ, CORE, 1, 1);
    REFUSED(BAD_CAPABILITY, SYS_PORT_WRITE, CORE, 1, 1, 1);
    REFUSED(BAD_CAPABILITY, SYS_INTERRUPT_ADDRESS, CORE, LINE_FIRST_DEVICE);
    REFUSED(BAD_CAPABILITY, SYS_INTERRUPT_DATA, CORE, LINE_FIRST_DEVICE);
    CHECK(halts(SYS_CORE_HALT, CORE, 3) && hardware.status == 3 && !hardware.panic);
}

static void a_core_gets_one_live_scheduler_with_events_in_a_frame(void)
{
    REFUSED(BAD_CAPABILITY, SYS_CORE_START_SCHEDULER, CORE);
    REFUSED(BAD_CAPABILITY, SYS_TIMER_IDLE, TIMER);
    DONE(SYS_PAGE_TABLE_PROTECT, ROOT_SPACE, FRAMES_BASE + PAGE_BYTES, 1);
    REFUSED(NOT_MAPPED, SYS_CORE_SET_SCHEDULER, CORE, THREAD, ROOT_SPACE, FRAMES_BASE + PAGE_BYTES);
    DONE(SYS_COMPONENT_STOP, CLIENT);
    REFUSED(BAD_ARGUMENT, SYS_CORE_SET_SCHEDULER, CORE, THREAD, EVENTS);
    DONE(SYS_CORE_SET_SCHEDULER, CORE, ROOT_THREAD, EVENTS);
    /* The kernel goes on writing there, so the frame stays one. */
    DONE(SYS_PAGE_TABLE_UNMAP, EVENTS, 1);
    CHECK(memory_record(kernel_to_physical(core.events))->payer);
    REFUSED(IN_USE, SYS_CORE_SET_SCHEDULER, CORE, ROOT_THREAD, ROOT_SPACE, page_at(FRAMES_BASE, 2));
}

static void an_interrupt_preempts_only_user_mode_outside_the_scheduler(void)
{
    world_interrupt(LINE_TIMER);
    DONE(SYS_CORE_SET_SCHEDULER, CORE, THREAD, EVENTS);
    DONE(SYS_TIMER_IDLE, TIMER);
    world_interrupt(LINE_TIMER);
    DONE(SYS_TIMER_IDLE, TIMER);
    CHECK(hardware.waits == 1 && core.scb->thread == BOOT_THREAD_ID);

    core.events->busy = 0;
    registers.cs = KERNEL_CODE;
    world_interrupt(LINE_FIRST_DEVICE);
    CHECK(core.events->pending == (1 << LINE_TIMER | 1 << LINE_FIRST_DEVICE));
    CHECK(core.scb->thread == BOOT_THREAD_ID);
    registers.cs = USER_CODE;
    core.events->busy = busy_until_switch(BOOT_THREAD_ID);
    world_interrupt(LINE_TIMER);
    CHECK(core.scb->thread == BOOT_THREAD_ID);
    core.events->busy = busy_until_switch(THREAD_ID);
    world_interrupt(LINE_TIMER);
    CHECK(core.scb->thread == THREAD_ID && core.events->busy == 1);
}

static void the_kernel_says_why_no_thread_can_run(void)
{
    DONE(SYS_CORE_SET_FAULT_HANDLER, CORE, ENDPOINT);
    CALL(SYS_ABORT, 0);
    CHECK(halts(SYS_RETURN, 0, 0) && strstr(hardware.panic, "boot thread has ended"));

    world_start(true);
    DONE(SYS_CORE_SET_SCHEDULER, CORE, THREAD, EVENTS);
    DONE(SYS_COMPONENT_STOP, CLIENT);
    CHECK(halts(SYS_CORE_START_SCHEDULER, CORE, 0) && strstr(hardware.panic, "cannot run"));
}

static void numbers_are_in_range(void)
{
    const uint64_t bad_accesses[][2] = {{1 << 16 | 1, 1}, {1, 0}, {1, 3}, {1, 8}, {1, FAR | 1}};
    const uint64_t bad_lines[] = {LINE_TIMER, LINE_THREAD_ENDED, LINE_COUNT};

    for (size_t i = 0; i < COUNT(bad_accesses); i++) {
        REFUSED(BAD_ARGUMENT, SYS_PORT_READ, PORTS, bad_accesses[i][0], bad_accesses[i][1]);
        REFUSED(BAD_ARGUMENT, SYS_PORT_WRITE, PORTS, bad_accesses[i][0], bad_accesses[i][1]);
    }
    for (uint64_t bytes = 1; bytes <= 4; bytes *= 2) {
        CHECK(CALL(SYS_PORT_READ, PORTS, UINT16_MAX, bytes) == UINT16_MAX);
        CHECK(CALL(SYS_PORT_WRITE, PORTS, 1, bytes, bytes) == 0 && hardware.port_value == bytes);
    }
    for (size_t i = 0; i < COUNT(bad_lines); i++) {
        REFUSED(BAD_ARGUMENT, SYS_INTERRUPT_ADDRESS, INTERRUPTS, bad_lines[i]);
        REFUSED(BAD_ARGUMENT, SYS_INTERRUPT_DATA, INTERRUPTS, bad_lines[i]);
    }
    CHECK(CALL(SYS_INTERRUPT_ADDRESS, INTERRUPTS, LINE_FIRST_DEVICE) ==
          (long)APIC_FRAME * PAGE_BYTES);
    CHECK(CALL(SYS_INTERRUPT_DATA, INTERRUPTS, LINE_COUNT - 1) ==
          VECTOR_FIRST_LINE + LINE_COUNT - 1);
    REFUSED(BAD_ARGUMENT, SYS_TIMER_NOTIFY, TIMER, 2);
    REFUSED(BAD_ARGUMENT, SYS_TIMER_NOTIFY, TIMER, FAR);
    REFUSED(BAD_ARGUMENT, SYS_COUNTER_READ, COUNTERS, COUNTER_COUNT);
    CHECK(CALL(SYS_TIMER_SET, TIMER, 5) == 0 && hardware.timer == 5);
    REFUSED(BAD_ARGUMENT, SYS_SET_FS_BASE, NON_CANONICAL);
    CHECK(CALL(SYS_SET_FS_BASE, CLIENT_BASE) == 0 && hardware.fs_base == CLIENT_BASE);
}

static void other_numbers_go_back_to_the_component(void)
{
    const uint64_t numbers[] = {0, SYS_FIRST - 1, SYS_END, FAR | SYS_CORE_HALT};

    for (size_t i = 0; i < COUNT(numbers); i++) {
        core.component->linux_entry = key_base(CONSTRUCTOR_KEY) + i + 1;
        CHECK(CALL(numbers[i], CORE) == (long)numbers[i]);
        CHECK(registers.rip == core.component->linux_entry);
    }
}

void test_core_and_devices(void)
{
    TEST(each_call_needs_its_own_capability);
    TEST(a_core_gets_one_live_scheduler_with_events_in_a_frame);
    TEST(an_interrupt_preempts_only_user_mode_outside_the_scheduler);
    TEST(the_kernel_says_why_no_thread_can_run);
    TEST(numbers_are_in_range);
    TEST(other_numbers_go_back_to_the_component);
}
