#include "directed.h"
#include "kernel/abi/errors.h"

static void create_needs_a_free_id_a_components_key_and_an_unowned_table(void)
{
    const uint64_t bad[][2] = {{0, FREE_KEY},         {ids.components, FREE_KEY},
                               {FREE_ID, PUBLIC_KEY}, {1ULL << 32 | FREE_ID, FREE_KEY},
                               {FREE_ID, SYSTEM_KEY}, {FREE_ID, KEY_COUNT}};

    make_small_memory(COMPONENT_PAGES - 1);
    DONE(SYS_CAPABILITY_TABLE_CREATE, MEMORY, NEW, 1);
    REFUSED(OUT_OF_MEMORY, SYS_COMPONENT_CREATE, SMALL, EMPTY, FREE_ID, FREE_KEY, SPACE, NEW);
    REFUSED(BAD_CAPABILITY, SYS_COMPONENT_CREATE, MEMORY, EMPTY, FREE_ID, FREE_KEY, NEW, NEW);
    REFUSED(BAD_CAPABILITY, SYS_COMPONENT_CREATE, MEMORY, EMPTY, FREE_ID, FREE_KEY, SPACE, SPACE);
    for (size_t i = 0; i < COUNT(bad); i++)
        REFUSED(BAD_ARGUMENT, SYS_COMPONENT_CREATE, MEMORY, EMPTY, bad[i][0], bad[i][1], SPACE,
                NEW);
    REFUSED(IN_USE, SYS_COMPONENT_CREATE, MEMORY, EMPTY, SERVER_ID, FREE_KEY, SPACE, NEW);
    REFUSED(IN_USE, SYS_COMPONENT_CREATE, MEMORY, EMPTY, FREE_ID, FREE_KEY, SPACE, CLIENT_TABLE);
    DONE(SYS_COMPONENT_CREATE, MEMORY, EMPTY, ids.components - 1, KEY_COUNT - 1, SPACE, NEW);
}

static void entries_and_stack_lie_in_the_component(void)
{
    const uint64_t outside[] = {GATES_ADDRESS, SERVER_BASE - 1, NON_CANONICAL | SERVER_BASE};

    for (size_t i = 0; i < 4 * COUNT(outside); i++) {
        uint64_t at[] = {SERVER_BASE, SERVER_BASE, SERVER_BASE, SERVER_BASE};

        at[i % 4] = outside[i / 4];
        REFUSED(BAD_ARGUMENT, SYS_COMPONENT_CONFIGURE, SERVER, at[0], at[1], at[2], at[3]);
    }
}

static void privileges_come_only_with_their_flags(void)
{
    const struct component *server = components[SERVER_ID];
    const uint32_t system_key_bits = 3 << 2 * SYSTEM_KEY;

    CHECK((server->rights & system_key_bits) == system_key_bits);
    CHECK(server->depth_limit == MAX_CALL_DEPTH);
    REFUSED(BAD_CAPABILITY, SYS_COMPONENT_CONFIGURE, SPACE);
    DONE(SYS_COMPONENT_CONFIGURE, SERVER, SERVER_BASE, SERVER_BASE, SERVER_BASE, SERVER_BASE,
         COMPONENT_PAST_DEPTH_LIMIT | COMPONENT_HOLDS_SYSTEM_KEY);
    CHECK(!(server->rights & system_key_bits) && records[SERVER_ID].rights == server->rights);
    CHECK(server->depth_limit > MAX_CALL_DEPTH);
}

static void a_stopped_component_can_only_be_stopped_or_destroyed(void)
{
    REFUSED(IN_USE, SYS_ENDPOINT_CREATE, SERVER, ROOT_TABLE, ENDPOINT);
    REFUSED(BAD_CAPABILITY, SYS_ENDPOINT_CREATE, SERVER_TABLE, ROOT_TABLE, NEW);
    REFUSED(BAD_CAPABILITY, SYS_COMPONENT_STOP, SERVER_TABLE);
    REFUSED(BAD_CAPABILITY, SYS_COMPONENT_DESTROY, SERVER_TABLE);
    REFUSED(IN_USE, SYS_COMPONENT_STOP, ROOT);
    REFUSED(IN_USE, SYS_COMPONENT_DESTROY, SERVER);
    DONE(SYS_COMPONENT_STOP, SERVER);
    CHECK(records[SERVER_ID].identity == 0);
    DONE(SYS_COMPONENT_STOP, SERVER);
    REFUSED(BAD_CAPABILITY, SYS_ENDPOINT_CREATE, SERVER, ROOT_TABLE, NEW);
    REFUSED(BAD_CAPABILITY, SYS_THREAD_CREATE, MEMORY, NEW, FREE_ID, SERVER, SERVER_BASE);
    REFUSED(BAD_CAPABILITY, SYS_COMPONENT_CONFIGURE, SERVER, SERVER_BASE, SERVER_BASE, SERVER_BASE,
            SERVER_BASE);
    DONE(SYS_COMPONENT_DESTROY, SERVER);
    REFUSED(BAD_CAPABILITY, SYS_COMPONENT_DESTROY, SERVER);
}

static void an_endpoint_does_not_lead_to_the_next_holder_of_the_id(void)
{
    DONE(SYS_COMPONENT_STOP, SERVER);
    DONE(SYS_COMPONENT_DESTROY, SERVER);
    DONE(SYS_CAPABILITY_TABLE_CREATE, MEMORY, NEW, 1);
    DONE(SYS_COMPONENT_CREATE, MEMORY, SERVER, SERVER_ID, SERVER_KEY, SPACE, NEW);
    CALL(SYS_CALL, 0, 0, 0, ENDPOINT);
    CHECK(core.depth == 0 && (long)registers.rdi == JANUS_SERVER_DIED);
}

static void no_cores_scheduler_can_be_destroyed(void)
{
    DONE(SYS_CORE_SET_SCHEDULER, CORE, THREAD, EVENTS);
    DONE(SYS_COMPONENT_STOP, CLIENT);
    REFUSED(IN_USE, SYS_COMPONENT_DESTROY, CLIENT);
    other_core_start_scheduler();
    DONE(SYS_COMPONENT_STOP, SERVER);
    DONE(SYS_COMPONENT_DESTROY, SERVER);
    other_core.is_idle = true;
    DONE(SYS_COMPONENT_STOP, OTHER_SCHEDULER);
    REFUSED(IN_USE, SYS_COMPONENT_DESTROY, OTHER_SCHEDULER);
}

static void an_id_that_has_used_up_its_generations_is_refused(void)
{
    DONE(SYS_COMPONENT_STOP, SERVER);
    DONE(SYS_COMPONENT_DESTROY, SERVER);
    component_generations[SERVER_ID] = INT32_MAX - 1;
    CHECK(CALL(SYS_COMPONENT_CREATE, MEMORY, SERVER, SERVER_ID, SERVER_KEY, SPACE, SERVER_TABLE) >
          0);
    DONE(SYS_COMPONENT_STOP, SERVER);
    DONE(SYS_COMPONENT_DESTROY, SERVER);
    REFUSED(IN_USE, SYS_COMPONENT_CREATE, MEMORY, SERVER, SERVER_ID, SERVER_KEY, SPACE,
            SERVER_TABLE);
}

void test_components(void)
{
    TEST(create_needs_a_free_id_a_components_key_and_an_unowned_table);
    TEST(entries_and_stack_lie_in_the_component);
    TEST(privileges_come_only_with_their_flags);
    TEST(a_stopped_component_can_only_be_stopped_or_destroyed);
    TEST(an_endpoint_does_not_lead_to_the_next_holder_of_the_id);
    TEST(an_id_that_has_used_up_its_generations_is_refused);
    TEST(no_cores_scheduler_can_be_destroyed);
}
