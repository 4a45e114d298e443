/* Idle cores, the lock, and the end of the system. */
#include <string.h>

#include "directed.h"
#include "kernel/syscall.h"

static void stop_server_from_first_core(void)
{
    running = &core;
    DONE(SYS_COMPONENT_STOP, SERVER);
    CHECK(!hardware.spins && !other_hardware.is_pending[VECTOR_SETTLE] && !other_hardware.flushes);
    running = &other_core;
}

static void an_idle_core_is_left_alone_and_flushes_when_it_wakes(void)
{
    other_core_start_scheduler();
    meanwhile = stop_server_from_first_core;
    OTHER_CALL(SYS_TIMER_IDLE, TIMER);
    CHECK(!meanwhile && other_hardware.flushes == 1 && !other_core.must_settle);
    OTHER_CALL(SYS_TIMER_IDLE, TIMER);
    CHECK(other_hardware.flushes == 1);
    DONE(SYS_COMPONENT_STOP, CLIENT);
    CHECK(other_hardware.flushes == 2);
}

static void a_core_does_not_wake_into_a_stopped_component(void)
{
    other_core_start();
    DONE(SYS_CAPABILITY_COPY, TIMER, SERVER_TABLE, TIMER);
    OTHER_CALL(SYS_CALL, 0, 0, 0, ENDPOINT);
    meanwhile = stop_server_from_first_core;
    OTHER_CALL(SYS_TIMER_IDLE, TIMER);
    CHECK(other_hardware.rights == components[CLIENT_ID]->rights);
}

static void a_core_does_not_wait_for_itself(void)
{
    cores_ask_to_settle(&other_core);
    DONE(SYS_COMPONENT_STOP, SERVER);
    CHECK(!hardware.spins);
    world_deliver(&core);
    CHECK(hardware.flushes == 1);
}

static void release_lock(void)
{
    CHECK(!other_core.must_settle && other_hardware.flushes == 1);
    cores_unlock();
}

/* The first half of SYS_COMPONENT_STOP. Its wait ends with release_lock's check. */
static void stop_server_under_lock(void)
{
    component_stop(components[SERVER_ID]);
    cores_ask_to_settle(&core);
    meanwhile = release_lock;
}

static void a_core_that_waits_for_the_lock_settles_and_looks_again(void)
{
    other_core_start();
    DONE(SYS_CAPABILITY_COPY, ROOT_TABLE, SERVER_TABLE, ROOT_TABLE);
    OTHER_CALL(SYS_CALL, 0, 0, 0, ENDPOINT);
    cores_lock(&core);
    meanwhile = stop_server_under_lock;
    OTHER_CALL(SYS_CAPABILITY_DELETE, ROOT_TABLE, TIMER);
    CHECK(other_hardware.spins == 2 && held(TIMER)->type == CAPABILITY_TIMER);
    CHECK(other_core.component == components[CLIENT_ID]);
}

static bool waits_for_lock(uint64_t number, uint64_t slot)
{
    cores_lock(&core);
    meanwhile = cores_unlock;
    OTHER_CALL(number, slot, slot);
    bool has_waited = !meanwhile;

    if (!has_waited)
        cores_unlock();
    meanwhile = NULL;
    return has_waited;
}

/* It tries all that a tenant may hold. */
static void a_caller_without_the_capability_never_waits_for_the_lock(void)
{
    other_core_start();
    DONE(SYS_CAPABILITY_COPY, COUNTERS, CLIENT_TABLE, COUNTERS);
    for (uint64_t number = SYS_SET_FS_BASE; number < SYS_END; number++) {
        CHECK(!waits_for_lock(number, EMPTY) && !waits_for_lock(number, FAR));
        CHECK(!waits_for_lock(number, ENDPOINT) && !waits_for_lock(number, COUNTERS));
    }
}

static void take_capability_and_unlock(void)
{
    components[CLIENT_ID]->table->slots[ROOT_TABLE].type = CAPABILITY_EMPTY;
    cores_unlock();
}

static void a_capability_that_goes_during_the_wait_for_the_lock_is_not_used(void)
{
    other_core_start();
    DONE(SYS_CAPABILITY_COPY, ROOT_TABLE, CLIENT_TABLE, ROOT_TABLE);
    cores_lock(&core);
    meanwhile = take_capability_and_unlock;
    CHECK(OTHER_CALL(SYS_CAPABILITY_DELETE, ROOT_TABLE, TIMER) == KERNEL_BAD_CAPABILITY);
    CHECK(!meanwhile && held(TIMER)->type == CAPABILITY_TIMER);
}

static void only_calls_that_change_shared_state_take_the_lock(void)
{
    const uint64_t kinds[] = {CORE, TIMER, PORTS, INTERRUPTS, SPACE, SERVER_TABLE, SERVER, THREAD};

    for (uint64_t number = SYS_MEMORY_CREATE; number < SYS_END; number++) {
        bool has_waited = false;

        if (number == SYS_CORE_HALT || number == SYS_CORE_START_SCHEDULER)
            continue;
        for (size_t i = 0; i <= COUNT(kinds) && !has_waited; i++) {
            const uint64_t slot = i < COUNT(kinds) ? kinds[i] : UNUSED;

            world_start(true);
            cores_lock(&other_core);
            meanwhile = cores_unlock;
            CALL(number, slot, slot, FAR);
            has_waited = !meanwhile;
            if (!has_waited)
                cores_unlock();
        }
        CHECK(has_waited == (number <= SYS_CORE_SET_SCHEDULER));
    }
    world_start(true);
    other_core_start();
    cores_lock(&core);
    OTHER_CALL(SYS_CALL, 0, 0, 0, ENDPOINT);
    CHECK(other_core.component == components[SERVER_ID]);
    OTHER_CALL(SYS_RETURN, 0);
    CHECK(other_core.component == components[CLIENT_ID]);
    cores_unlock();
}

static void a_notification_preempts_the_other_core(void)
{
    other_core_start();
    DONE(SYS_CORE_SET_SCHEDULER, CORE, ROOT_THREAD, EVENTS);
    DONE(SYS_TIMER_NOTIFY, TIMER, 1);
    world_deliver(&other_core);
    CHECK(other_core.events->pending == 1 << LINE_NOTIFIED && !core.events->pending);
    CHECK(other_core.scb->thread == OTHER_SCHEDULER_THREAD_ID);
}

/* It comes last: nothing starts the cores again. */
static void the_end_of_the_system_stops_every_core(void)
{
    other_core_start();
    core_count = 1;
    cores_stop_others();
    /* With one core, the interrupt controller may not be set up yet. */
    CHECK(!memchr(hardware.is_pending, true, VECTOR_COUNT));
    core_count = 2;
    cores_stop_others();
    if (setjmp(on_halt) == 0)
        world_deliver(&other_core);
    CHECK(other_hardware.has_stopped);
}

void test_cores(void)
{
    TEST(an_idle_core_is_left_alone_and_flushes_when_it_wakes);
    TEST(a_core_does_not_wake_into_a_stopped_component);
    TEST(a_core_does_not_wait_for_itself);
    TEST(a_core_that_waits_for_the_lock_settles_and_looks_again);
    TEST(a_caller_without_the_capability_never_waits_for_the_lock);
    TEST(a_capability_that_goes_during_the_wait_for_the_lock_is_not_used);
    TEST(only_calls_that_change_shared_state_take_the_lock);
    TEST(a_notification_preempts_the_other_core);
    TEST(the_end_of_the_system_stops_every_core);
}
