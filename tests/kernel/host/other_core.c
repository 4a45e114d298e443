#include "other_core.h"

#include "kernel/sync.h"

static void notify(void)
{
    running = &core;
    CHECK(CALL(SYS_TIMER_NOTIFY, TIMER, 1) == 0);
    world_deliver(&other_core);
    running = &other_core;
}

static void appoint_scheduler(void)
{
    running = &core;
    CHECK(CALL(SYS_CORE_SET_SCHEDULER, CORE, OTHER_SCHEDULER_THREAD, EVENTS) == 0);
    running = &other_core;
    meanwhile = notify;
}

void other_core_start_scheduler(void)
{
    const uint64_t base = key_base(KEY_COUNT - 1);

    CHECK(CALL(SYS_CAPABILITY_TABLE_CREATE, MEMORY, OTHER_SCHEDULER_TABLE, TABLE_SLOTS) == 0);
    CHECK(CALL(SYS_CAPABILITY_COPY, TIMER, OTHER_SCHEDULER_TABLE, TIMER) == 0);
    CHECK(CALL(SYS_COMPONENT_CREATE, MEMORY, OTHER_SCHEDULER, OTHER_SCHEDULER_ID, KEY_COUNT - 1,
               SPACE, OTHER_SCHEDULER_TABLE) > 0);
    CHECK(CALL(SYS_THREAD_CREATE, MEMORY, OTHER_SCHEDULER_THREAD, OTHER_SCHEDULER_THREAD_ID,
               OTHER_SCHEDULER, base, 1) == 0);

    /* As at boot: it halts without a scheduler, and again until it is notified. */
    running = &other_core;
    meanwhile = appoint_scheduler;
    core_await_scheduler(&other_core, &other_registers);
    sync_exit(&other_core, &other_registers);
    running = &core;
    CHECK(other_hardware.waits == 2 && other_core.events->pending == 1 << LINE_NOTIFIED);
    CHECK(other_registers.rip == base);
    other_core.events->pending = 0;
    other_hardware.flushes = 0;
}

void other_core_start(void)
{
    other_core_start_scheduler();
    CHECK(CALL(SYS_CAPABILITY_COPY, ENDPOINT, CLIENT_TABLE, ENDPOINT,
               machine_has(MACHINE_USES_GATES) ? COPY_WITH_GATE : 0) == 0);
    CHECK(CALL(SYS_THREAD_CREATE, MEMORY, OTHER_THREAD, OTHER_THREAD_ID, CLIENT,
               key_base(CLIENT_KEY), 1) == 0);
    CHECK(CALL(SYS_CAPABILITY_COPY, OTHER_THREAD, OTHER_SCHEDULER_TABLE,
               THREAD_SLOTS + OTHER_THREAD_ID) == 0);
    OTHER_CALL(SYS_DISPATCH, OTHER_THREAD_ID, other_registers.rip);
    CHECK(other_core.component == components[CLIENT_ID]);
}

long other_core_call(uint64_t number, const uint64_t arguments[6])
{
    running = &other_core;
    long result = world_call(number, arguments);
    running = &core;
    return result;
}
