/* Whatever takes something away settles the other core: after it is gone, and before any reuse. */
#include "kernel/abi/errors.h"
#include "settling.h"

static bool slot_is_empty(void)
{
    const struct component *client = components[CLIENT_ID];

    return client->table->slots[ENDPOINT].type == CAPABILITY_EMPTY &&
           !client->gate_table[ENDPOINT].server;
}

static void deleting_an_endpoint_settles(void)
{
    other_core_start();
    SETTLES(slot_is_empty, SYS_CAPABILITY_DELETE, CLIENT_TABLE, ENDPOINT);
    CHECK(other_registers.rip == CALLGATE_ADDRESS);
}

static void replacing_an_endpoint_settles_in_between(void)
{
    other_core_start();
    SETTLES(slot_is_empty, SYS_CAPABILITY_COPY, ENDPOINT, CLIENT_TABLE, ENDPOINT, COPY_REPLACE);
    /* A fault stops a server without waiting, so a call to it may still be under way. */
    DONE(SYS_COMPONENT_STOP, SERVER);
    SETTLES(slot_is_empty, SYS_CAPABILITY_COPY, ENDPOINT, CLIENT_TABLE, ENDPOINT, COPY_REPLACE);
}

static bool thread_is_let_go(void)
{
    return !dcbs[OTHER_THREAD_ID].core_tag &&
           !capability_find(other_core.scheduler->table, THREAD_SLOTS + OTHER_THREAD_ID,
                            CAPABILITY_THREAD);
}

static void taking_a_thread_from_its_scheduler_settles(void)
{
    other_core_start();
    SETTLES(thread_is_let_go, SYS_CAPABILITY_DELETE, OTHER_SCHEDULER_TABLE,
            THREAD_SLOTS + OTHER_THREAD_ID);
}

static void what_no_other_core_can_be_using_goes_without_settling(void)
{
    other_core_start();
    DONE(SYS_CAPABILITY_TABLE_CREATE, MEMORY, NEW, 1);
    DOES_NOT_SETTLE(SYS_CAPABILITY_COPY, ENDPOINT, NEW, 0);
    DOES_NOT_SETTLE(SYS_CAPABILITY_DELETE, NEW, 0);
    DOES_NOT_SETTLE(SYS_CAPABILITY_DELETE, ROOT_TABLE, ENDPOINT);
    DONE(SYS_CAPABILITY_DELETE, CLIENT_TABLE, ENDPOINT);
    DOES_NOT_SETTLE(SYS_CAPABILITY_DELETE, CLIENT_TABLE, ENDPOINT);
    DONE(SYS_COMPONENT_STOP, SERVER);
    DONE(SYS_CAPABILITY_COPY, TIMER, CLIENT_TABLE, TIMER);
    DOES_NOT_SETTLE(SYS_CAPABILITY_DELETE, CLIENT_TABLE, TIMER);
}

static bool server_has_stopped(void)
{
    return !records[SERVER_ID].identity && !components[SERVER_ID]->live_identity;
}

static void check_call_has_failed(void)
{
    CHECK(other_core.component == components[CLIENT_ID]);
    CHECK((long)other_registers.rdi == JANUS_SERVER_DIED);
}

static void stopping_a_component_settles(void)
{
    other_core_start();
    OTHER_CALL(SYS_CALL, 0, 0, 0, ENDPOINT);
    SETTLES(server_has_stopped, SYS_COMPONENT_STOP, SERVER);
    check_call_has_failed();
}

static void a_fault_asks_at_once_and_stopping_again_waits(void)
{
    other_core_start();
    DONE(SYS_ENDPOINT_CREATE, ROOT, ROOT_TABLE, NEW);
    DONE(SYS_CORE_SET_FAULT_HANDLER, CORE, NEW);
    OTHER_CALL(SYS_CALL, 0, 0, 0, ENDPOINT);
    CALL(SYS_CALL, 0, 0, 0, ENDPOINT);
    CALL(SYS_ABORT, 0);
    CHECK(other_core.must_settle && other_hardware.is_pending[VECTOR_SETTLE] && !hardware.spins);
    SETTLES(server_has_stopped, SYS_COMPONENT_STOP, SERVER);
    check_call_has_failed();
}

static bool server_is_gone(void)
{
    return !components[SERVER_ID] && hardware.forgotten_page;
}

static void destroying_a_component_settles(void)
{
    other_core_start();
    DONE(SYS_COMPONENT_STOP, SERVER);
    SETTLES(server_is_gone, SYS_COMPONENT_DESTROY, SERVER);
}

/* Emptying a slot clears its gate entry, so the entry tells whether that happened. */
static void a_destroyed_servers_slot_is_never_empty_before_the_next_endpoint(void)
{
    const struct gate_entry *gate = &components[CLIENT_ID]->gate_table[ENDPOINT];

    other_core_start();
    DONE(SYS_COMPONENT_STOP, SERVER);
    DONE(SYS_COMPONENT_DESTROY, SERVER);
    DOES_NOT_SETTLE(SYS_CAPABILITY_COPY, ENDPOINT, CLIENT_TABLE, ENDPOINT, COPY_REPLACE);
    CHECK(gate->server);
    DOES_NOT_SETTLE(SYS_CAPABILITY_COPY, TIMER, CLIENT_TABLE, ENDPOINT, COPY_REPLACE);
    CHECK(!gate->server);
}

static bool thread_is_gone_but_for_its_dcb(void)
{
    return !threads[OTHER_THREAD_ID] && dcbs[OTHER_THREAD_ID].frames[0].component;
}

static void destroying_a_thread_settles(void)
{
    other_core_start();
    DONE(SYS_COMPONENT_STOP, CLIENT);
    DONE(SYS_CAPABILITY_DELETE, OTHER_SCHEDULER_TABLE, THREAD_SLOTS + OTHER_THREAD_ID);
    SETTLES(thread_is_gone_but_for_its_dcb, SYS_THREAD_DESTROY, OTHER_THREAD);
}

void test_settling(void)
{
    TEST(deleting_an_endpoint_settles);
    TEST(replacing_an_endpoint_settles_in_between);
    TEST(taking_a_thread_from_its_scheduler_settles);
    TEST(what_no_other_core_can_be_using_goes_without_settling);
    TEST(stopping_a_component_settles);
    TEST(a_fault_asks_at_once_and_stopping_again_waits);
    TEST(destroying_a_component_settles);
    TEST(a_destroyed_servers_slot_is_never_empty_before_the_next_endpoint);
    TEST(destroying_a_thread_settles);
}
