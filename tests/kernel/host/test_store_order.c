/* What another core could see between any two instructions: the orders that tests/model/ relies on.
 */
#include <signal.h>

#include "directed.h"

#define THROUGHOUT(condition, ...) (watch(condition), DONE(__VA_ARGS__), stop_watching())

enum {
    TRAP_FLAG = 1 << 8,
};

static bool (*watched)(void);
static volatile long steps;

static void on_step(int signal)
{
    (void)signal;
    steps++;
    CHECK(watched());
}

static __attribute__((noinline)) void watch(bool (*condition)(void))
{
    watched = condition;
    steps = 0;
    CHECK(sigaction(SIGTRAP, &(struct sigaction){.sa_handler = on_step}, NULL) == 0);
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
}

static __attribute__((noinline)) void stop_watching(void)
{
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG);
    CHECK(steps > 100);
}

static bool gates_are_not_ahead(void)
{
    return records[SERVER_ID].identity || !components[SERVER_ID]->live_identity;
}

/* Otherwise the return gate hands over a return that the kernel takes for a fault. */
static void a_component_stops_for_the_kernel_first(void)
{
    THROUGHOUT(gates_are_not_ahead, SYS_COMPONENT_STOP, SERVER);
}

static bool slot_leads_only_to_the_new_function(void)
{
    const struct capability *slot = &components[CLIENT_ID]->table->slots[0];
    const struct gate_entry *gate = &components[CLIENT_ID]->gate_table[0];
    const struct endpoint *new = &held(NEW)->endpoint;

    return (slot->type != CAPABILITY_ENDPOINT || !component_alive(slot->endpoint.server) ||
            (slot->endpoint.server == new->server && slot->endpoint.function == new->function)) &&
           (!component_alive(gate->server) || gate->function == new->function);
}

static void a_revoked_endpoint_does_not_show_while_its_slot_fills(void)
{
    DONE(SYS_CAPABILITY_COPY, ENDPOINT, CLIENT_TABLE, 0, COPY_WITH_GATE);
    DONE(SYS_CAPABILITY_DELETE, CLIENT_TABLE, 0);
    DONE(SYS_ENDPOINT_CREATE, SERVER, ROOT_TABLE, NEW, 0, FUNCTION + 1);
    THROUGHOUT(slot_leads_only_to_the_new_function, SYS_CAPABILITY_COPY, NEW, CLIENT_TABLE, 0,
               COPY_WITH_GATE);
}

static void a_successor_does_not_show_with_the_old_function(void)
{
    DONE(SYS_CAPABILITY_COPY, ENDPOINT, CLIENT_TABLE, 0, COPY_WITH_GATE);
    DONE(SYS_COMPONENT_STOP, SERVER);
    DONE(SYS_COMPONENT_DESTROY, SERVER);
    DONE(SYS_CAPABILITY_TABLE_CREATE, MEMORY, NEW_TOO, 1);
    DONE(SYS_COMPONENT_CREATE, MEMORY, SERVER, SERVER_ID, SERVER_KEY, SPACE, NEW_TOO);
    DONE(SYS_ENDPOINT_CREATE, SERVER, ROOT_TABLE, NEW, 0, FUNCTION + 1);
    THROUGHOUT(slot_leads_only_to_the_new_function, SYS_CAPABILITY_COPY, NEW, CLIENT_TABLE, 0,
               COPY_WITH_GATE | COPY_REPLACE);
}

void test_store_order(void)
{
    TEST(a_component_stops_for_the_kernel_first);
    TEST(a_revoked_endpoint_does_not_show_while_its_slot_fills);
    TEST(a_successor_does_not_show_with_the_old_function);
}
