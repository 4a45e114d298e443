#include "directed.h"

static void tables_have_a_size(void)
{
    make_small_memory(1);
    REFUSED(BAD_CAPABILITY, SYS_CAPABILITY_TABLE_CREATE, MEMORY, TIMER, 1);
    REFUSED(BAD_ARGUMENT, SYS_CAPABILITY_TABLE_CREATE, MEMORY, NEW, MAX_CAPABILITY_SLOTS + 1);
    REFUSED(BAD_ARGUMENT, SYS_CAPABILITY_TABLE_CREATE, MEMORY, NEW, 1ULL << 59);
    REFUSED(OUT_OF_MEMORY, SYS_CAPABILITY_TABLE_CREATE, SMALL, NEW, TABLE_SLOTS);
    REFUSED(OUT_OF_MEMORY, SYS_CAPABILITY_TABLE_CREATE, FREE_MEMORY, NEW, TABLE_SLOTS);
    DONE(SYS_CAPABILITY_TABLE_CREATE, SMALL, NEW, 2);
    REFUSED(BAD_CAPABILITY, SYS_CAPABILITY_COPY, TIMER, NEW, 2);
    REFUSED(BAD_CAPABILITY, SYS_CAPABILITY_COPY, FAR, NEW, 1);
    REFUSED(BAD_CAPABILITY, SYS_CAPABILITY_DELETE, NEW, 2);
    DONE(SYS_CAPABILITY_COPY, TIMER, NEW, 1);
    DONE(SYS_CAPABILITY_DELETE, NEW, 1);
}

/* The memory is full of what an earlier owner left, which must never pass for a capability. */
static void a_large_table_grows_by_steps(void)
{
    const long slots = 1500;
    const long per_step = (long)MAX_FRAMES_PER_CALL * PAGE_BYTES / CAPABILITY_BYTES + 1;
    long lacking = CALL(SYS_CAPABILITY_TABLE_CREATE, UNUSED, NEW, slots);

    REFUSED(BAD_CAPABILITY, SYS_CAPABILITY_TABLE_GROW, SPACE);
    for (long size = 0; size < slots; lacking = CALL(SYS_CAPABILITY_TABLE_GROW, NEW)) {
        CHECK(slots - lacking > size && slots - lacking <= size + per_step);
        for (; size < slots - lacking; size++)
            DONE(SYS_CAPABILITY_COPY, TIMER, NEW, size);
        REFUSED(BAD_CAPABILITY, SYS_CAPABILITY_DELETE, NEW, size);
    }
    CHECK(lacking == 0);
    for (long slot = 0; slot < slots; slot++)
        CHECK(held(NEW)->table->slots[slot].type == CAPABILITY_TIMER);
}

static void a_table_without_a_component_goes_back_by_steps(void)
{
    const long pages = MAX_PAGES_PER_CALL + 3;
    const long slots = pages * PAGE_BYTES / CAPABILITY_BYTES - 2;

    REFUSED(BAD_CAPABILITY, SYS_CAPABILITY_TABLE_DESTROY, SPACE);
    REFUSED(IN_USE, SYS_CAPABILITY_TABLE_DESTROY, CLIENT_TABLE);
    DONE(SYS_CAPABILITY_TABLE_CREATE, UNUSED, NEW, slots);
    while (CALL(SYS_CAPABILITY_TABLE_GROW, NEW) > 0)
        continue;
    CHECK(CALL(SYS_CAPABILITY_TABLE_DESTROY, NEW) == 3);
    CHECK(CALL(SYS_MEMORY_FREE, UNUSED) == UNUSED_PAGES - 3);
    REFUSED(BAD_CAPABILITY, SYS_CAPABILITY_DELETE, NEW, 3 * PAGE_BYTES / CAPABILITY_BYTES);
    CHECK(CALL(SYS_CAPABILITY_TABLE_DESTROY, NEW) == 0 && held(NEW)->type == CAPABILITY_EMPTY);
    /* Its pool is empty, so the pages are adjacent again. */
    DONE(SYS_CAPABILITY_TABLE_CREATE, UNUSED, NEW, slots);
}

static void copy_refuses_memory_and_occupied_slots(void)
{
    REFUSED(BAD_CAPABILITY, SYS_CAPABILITY_COPY, TIMER, SPACE, NEW);
    REFUSED(BAD_CAPABILITY, SYS_CAPABILITY_DELETE, SPACE, TIMER);
    REFUSED(BAD_CAPABILITY, SYS_CAPABILITY_COPY, MEMORY, ROOT_TABLE, NEW);
    REFUSED(BAD_CAPABILITY, SYS_CAPABILITY_COPY, EMPTY, ROOT_TABLE, TIMER, COPY_REPLACE);
    REFUSED(IN_USE, SYS_CAPABILITY_COPY, COUNTERS, ROOT_TABLE, TIMER);
    REFUSED(IN_USE, SYS_CAPABILITY_COPY, COUNTERS, ROOT_TABLE, UNUSED, COPY_REPLACE);
    REFUSED(IN_USE, SYS_CAPABILITY_DELETE, ROOT_TABLE, UNUSED);
    DONE(SYS_CAPABILITY_COPY, COUNTERS, ROOT_TABLE, TIMER, COPY_REPLACE);
    DONE(SYS_COUNTER_READ, TIMER);
    DONE(SYS_CAPABILITY_DELETE, ROOT_TABLE, TIMER);
    REFUSED(BAD_CAPABILITY, SYS_COUNTER_READ, TIMER);
}

static void a_copy_can_spare_a_live_endpoint_alone(void)
{
    const uint64_t flags = COPY_REPLACE | COPY_SPARE_LIVE;

    DONE(SYS_CAPABILITY_COPY, ENDPOINT, CLIENT_TABLE, 0);
    REFUSED(IN_USE, SYS_CAPABILITY_COPY, ENDPOINT, CLIENT_TABLE, 0, flags);
    DONE(SYS_CAPABILITY_DELETE, CLIENT_TABLE, 0);
    DONE(SYS_CAPABILITY_COPY, ENDPOINT, CLIENT_TABLE, 0, flags);
    DONE(SYS_COMPONENT_STOP, SERVER);
    DONE(SYS_CAPABILITY_COPY, ENDPOINT, CLIENT_TABLE, 0, flags);
}

static void a_gate_entry_lasts_as_long_as_its_capability(void)
{
    const struct gate_entry *gate = &components[CLIENT_ID]->gate_table[GATE_SLOTS - 1];

    DONE(SYS_CAPABILITY_COPY, ENDPOINT, CLIENT_TABLE, GATE_SLOTS - 1, COPY_WITH_GATE);
    CHECK(gate->server == components[SERVER_ID]->identity && gate->function == FUNCTION);
    DONE(SYS_CAPABILITY_DELETE, CLIENT_TABLE, GATE_SLOTS - 1);
    CHECK(gate->server == 0);
    DONE(SYS_CAPABILITY_COPY, ENDPOINT, CLIENT_TABLE, GATE_SLOTS - 1, COPY_WITH_GATE);
    DONE(SYS_CAPABILITY_COPY, ENDPOINT, CLIENT_TABLE, GATE_SLOTS - 1, COPY_REPLACE);
    CHECK(gate->server == 0);

    /* The component itself lies just past its gate table. */
    DONE(SYS_CAPABILITY_DELETE, CLIENT_TABLE, GATE_SLOTS);
    CHECK(components[CLIENT_ID]->identity);
}

static void refuse_gate(uint64_t from, uint64_t table, uint64_t slot)
{
    REFUSED(BAD_ARGUMENT, SYS_CAPABILITY_COPY, from, table, slot, COPY_WITH_GATE);
}

static void a_gate_needs_an_endpoint_a_client_and_a_live_server(void)
{
    /* A deleted endpoint's words stay in its slot, under the next capability's type. */
    DONE(SYS_CAPABILITY_COPY, ENDPOINT, ROOT_TABLE, NEW_TOO);
    held(NEW_TOO)->type = CAPABILITY_TIMER;
    refuse_gate(NEW_TOO, CLIENT_TABLE, 0);
    refuse_gate(ENDPOINT, CLIENT_TABLE, GATE_SLOTS);
    DONE(SYS_CAPABILITY_TABLE_CREATE, MEMORY, NEW, 1);
    refuse_gate(ENDPOINT, NEW, 0);
    DONE(SYS_COMPONENT_STOP, SERVER);
    refuse_gate(ENDPOINT, CLIENT_TABLE, 0);
}

/* Leaves its page table in NEW, its capability table in NEW_TOO and an endpoint in EMPTY. */
static void make_outsider(bool with_gates, uint64_t key)
{
    DONE(SYS_PAGE_TABLE_CREATE, MEMORY, NEW, with_gates);
    DONE(SYS_CAPABILITY_TABLE_CREATE, MEMORY, NEW_TOO, 1);
    DONE(SYS_COMPONENT_CREATE, MEMORY, SMALL, FREE_ID, key, NEW, NEW_TOO);
    DONE(SYS_ENDPOINT_CREATE, SMALL, ROOT_TABLE, EMPTY);
}

static void a_split_space_reaches_its_parent_and_not_the_reverse(void)
{
    make_outsider(true, FREE_KEY);
    refuse_gate(ENDPOINT, NEW_TOO, 0);
    refuse_gate(EMPTY, CLIENT_TABLE, 0);
    DONE(SYS_PAGE_TABLE_EXTEND, MEMORY, NEW, key_base(FREE_KEY), 1);
    DONE(SYS_PAGE_TABLE_LINK, NEW, SPACE, SERVER_KEY);
    DONE(SYS_CAPABILITY_COPY, ENDPOINT, NEW_TOO, 0, COPY_WITH_GATE);
    refuse_gate(EMPTY, CLIENT_TABLE, 0);
}

static void no_gate_leads_to_a_sibling_with_the_servers_key(void)
{
    make_outsider(true, SERVER_KEY);
    DONE(SYS_PAGE_TABLE_EXTEND, MEMORY, NEW, SERVER_BASE, 1);
    refuse_gate(EMPTY, CLIENT_TABLE, 0);
    refuse_gate(ENDPOINT, SERVER_TABLE, 0);
}

static void no_gate_leads_into_or_out_of_a_space_without_gates(void)
{
    make_outsider(false, FREE_KEY);
    DONE(SYS_PAGE_TABLE_EXTEND, MEMORY, NEW, key_base(FREE_KEY), 1);
    DONE(SYS_PAGE_TABLE_LINK, NEW, SPACE, SERVER_KEY);
    DONE(SYS_PAGE_TABLE_LINK, SPACE, NEW, FREE_KEY);
    refuse_gate(ENDPOINT, NEW_TOO, 0);
    refuse_gate(EMPTY, CLIENT_TABLE, 0);
}

static void only_the_schedulers_own_slot_opens_the_dispatch_gate(void)
{
    const uint64_t slot = THREAD_SLOTS + THREAD_ID;

    DONE(SYS_CAPABILITY_TABLE_CREATE, MEMORY, NEW, TABLE_SLOTS);
    DONE(SYS_CAPABILITY_COPY, THREAD, NEW, slot);
    DONE(SYS_CORE_SET_SCHEDULER, CORE, ROOT_THREAD, EVENTS);
    DONE(SYS_CAPABILITY_COPY, THREAD, CLIENT_TABLE, slot);
    DONE(SYS_CAPABILITY_COPY, THREAD, ROOT_TABLE, slot + 1);
    CHECK(dcbs[THREAD_ID].core_tag == 0);
    DONE(SYS_CAPABILITY_COPY, THREAD, ROOT_TABLE, slot);
    CHECK(dcbs[THREAD_ID].core_tag == core.scb->core_tag);
    DONE(SYS_CAPABILITY_DELETE, ROOT_TABLE, slot);
    CHECK(dcbs[THREAD_ID].core_tag == 0);
}

void test_capabilities(void)
{
    TEST(tables_have_a_size);
    TEST(a_large_table_grows_by_steps);
    TEST(a_table_without_a_component_goes_back_by_steps);
    TEST(copy_refuses_memory_and_occupied_slots);
    TEST(a_copy_can_spare_a_live_endpoint_alone);
    TEST(a_gate_entry_lasts_as_long_as_its_capability);
    TEST(a_gate_needs_an_endpoint_a_client_and_a_live_server);
    TEST(a_split_space_reaches_its_parent_and_not_the_reverse);
    TEST(no_gate_leads_to_a_sibling_with_the_servers_key);
    TEST(no_gate_leads_into_or_out_of_a_space_without_gates);
    TEST(only_the_schedulers_own_slot_opens_the_dispatch_gate);
}
