/* No core uses a mapping that is gone, or another page table's, with or without PCIDs. */
#include "directed.h"
#include "kernel/memory/page_table.h"
#include "kernel/x86/tlb.h"
#include "tlb_model.h"

/* Siblings share the client's addresses with SPACE, and each has a page of its own at OWN. */
enum {
    SIBLING = OTHER_THREAD + 1,
    SIBLINGS = 4,
    STEPS = 4000,
};

#define OWN key_base(FREE_KEY)

static uint64_t dice;
static uint64_t tables[SIBLINGS + 2];

/* As a thread on that core would. */
static void visit(struct core *which, uint64_t table, uint64_t address)
{
    const uint64_t *truth = paging_entry(table, address, 1, NULL);

    running = which;
    tlb_switch(&which->cpu, table);
    uint64_t seen = tlb_model_translate(address);
    running = &core;
    CHECK(seen == (truth ? *truth : 0));
}

/* Makes a new page table at that address, as if its page had come back and been taken again. */
static void make_anew(uint64_t table)
{
    struct memory page = memory_range(table, 1);
    const struct page_record record = *memory_record(table);

    CHECK(page_table_make(&page, true) == table);
    *memory_record(table) = record;
}

static void furnish_siblings(bool with_pcid)
{
    machine.features |= with_pcid ? MACHINE_USES_PCID : 0;
    other_core_start_scheduler();
    DONE(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, 1, MEMORY);
    DONE(SYS_PAGE_TABLE_LINK, ROOT_SPACE, SPACE, CLIENT_KEY);
    for (uint64_t i = 0; i < SIBLINGS; i++) {
        DONE(SYS_PAGE_TABLE_CREATE, MEMORY, SIBLING + i, true);
        tables[i] = held(SIBLING + i)->page_table;
        /* As if there were many more: each pair has one PCID. */
        while (i % 2 && (paging_serial(tables[i]) - paging_serial(tables[i - 1])) % PCID_COUNT)
            make_anew(tables[i]);
        DONE(SYS_PAGE_TABLE_LINK, SIBLING + i, SPACE, CLIENT_KEY);
        DONE(SYS_PAGE_TABLE_MAP, SIBLING + i, OWN, 1, MEMORY);
    }
    tables[SIBLINGS] = held(SPACE)->page_table;
    tables[SIBLINGS + 1] = held(ROOT_SPACE)->page_table;
}

/* Of the page that all share, or of one sibling's own. */
static void change_a_page(void)
{
    const bool is_shared = below(&dice, 2);
    const uint64_t space =
        is_shared ? ONE_OF(&dice, SPACE, SIBLING) : SIBLING + below(&dice, SIBLINGS);
    const uint64_t address = is_shared ? CLIENT_BASE : OWN;
    const uint64_t choice = below(&dice, 4);

    running = &core;
    hardware.spins = 0;
    /* Here an idle core cannot wake until the change is done, as it must if nodes are freed. */
    if (choice == 0 && !other_core.is_idle)
        DONE(SYS_PAGE_TABLE_UNMAP, space, address, 1);
    else if (choice == 1)
        DONE(SYS_PAGE_TABLE_PROTECT, space, address | ONE_OF(&dice, 0, MAP_WRITABLE, MAP_NO_ACCESS),
             1);
    else
        DONE(SYS_PAGE_TABLE_MAP, space, address | MAP_REPLACE, 1, MEMORY);
}

static void change_while_other_idles(void)
{
    /* By the second, the first is no longer known. */
    change_a_page();
    change_a_page();
    running = &other_core;
}

static void change_at_random(void)
{
    for (int step = 0; step < STEPS; step++) {
        uint64_t choice = below(&dice, 24);

        if (choice <= 1) {
            change_a_page();
        } else if (choice == 2) {
            meanwhile = change_while_other_idles;
            OTHER_CALL(SYS_TIMER_IDLE, TIMER);
        } else {
            visit(cores[below(&dice, 2)], tables[below(&dice, COUNT(tables))],
                  ONE_OF(&dice, CLIENT_BASE, OWN));
        }
    }
}

static void random_changes_leave_nothing_stale_under_any_pcid(void)
{
    furnish_siblings(true);
    change_at_random();
}

static void random_changes_leave_nothing_stale_without_pcids(void)
{
    furnish_siblings(false);
    change_at_random();
}

static void entries_outlast_a_switch(void)
{
    furnish_siblings(true);
    visit(&core, tables[0], OWN);
    visit(&core, tables[2], OWN);
    tlb_model_hits = 0;
    visit(&core, tables[0], OWN);
    CHECK(tlb_model_hits == 1);
}

static void a_new_page_table_at_an_old_address_inherits_nothing(void)
{
    furnish_siblings(true);
    visit(&core, tables[0], OWN);
    visit(&core, tables[2], OWN);
    DONE(SYS_PAGE_TABLE_EXTEND, MEMORY, SIBLING, OWN, 1);
    const uint64_t node = paging_root(tables[0])[paging_index(OWN, ROOT_LEVEL)];
    for (int i = 0; i < PCID_COUNT; i++)
        make_anew(tables[0]);
    visit(&core, tables[0], OWN);
    /* For the ledger, which would miss the pages. */
    paging_root(tables[0])[paging_index(OWN, ROOT_LEVEL)] = node;
}

static bool other_is_interrupted_by(uint64_t space, uint64_t address)
{
    const uint64_t before = other_core.counters[COUNTER_INTERRUPTS];

    DONE(SYS_PAGE_TABLE_PROTECT, space, address, 1);
    world_deliver(&other_core);
    return other_core.counters[COUNTER_INTERRUPTS] != before;
}

static void only_a_core_that_runs_the_space_is_interrupted(void)
{
    furnish_siblings(true);
    visit(&other_core, tables[0], OWN);
    visit(&other_core, tables[2], OWN);
    CHECK(!other_is_interrupted_by(SIBLING, OWN));
    CHECK(!other_is_interrupted_by(ROOT_SPACE, FRAMES_BASE));
    DONE(SYS_PAGE_TABLE_LINK, SIBLING, ROOT_SPACE, CONSTRUCTOR_KEY);
    CHECK(!other_is_interrupted_by(ROOT_SPACE, FRAMES_BASE));
    CHECK(other_is_interrupted_by(SIBLING + 2, OWN));
    /* It is back in its scheduler's space, which this one shares its node with. */
    CHECK(other_is_interrupted_by(SIBLING, CLIENT_BASE));
    CHECK(!other_hardware.flushes && other_hardware.forgotten_pages == 2);
    CHECK(!hardware.is_pending[VECTOR_SETTLE]);
}

static void a_change_costs_other_spaces_no_entries(void)
{
    furnish_siblings(true);
    visit(&other_core, tables[0], OWN);
    visit(&other_core, tables[2], OWN);
    DONE(SYS_PAGE_TABLE_UNMAP, ROOT_SPACE, FRAMES_BASE + PAGE_BYTES, 1);
    tlb_model_hits = 0;
    visit(&other_core, tables[0], OWN);
    CHECK(tlb_model_hits == 1);
}

static void change_while_idle(void)
{
    running = &core;
    DONE(SYS_PAGE_TABLE_UNMAP, SPACE, CLIENT_BASE, 1);
    CHECK(!hardware.spins && !other_hardware.is_pending[VECTOR_SETTLE]);
    running = &other_core;
}

static void an_idle_core_is_not_woken_for_a_change(void)
{
    furnish_siblings(false);
    meanwhile = change_while_idle;
    OTHER_CALL(SYS_TIMER_IDLE, TIMER);
    CHECK(!meanwhile && other_hardware.flushes == 1);
}

static void an_idle_core_is_not_awaited_for_an_earlier_change(void)
{
    furnish_siblings(false);
    visit(&other_core, tables[0], OWN);
    other_core.is_idle = true;
    DONE(SYS_PAGE_TABLE_PROTECT, SIBLING, OWN, 1);
    CHECK(other_core.askers);
    /* This frees nodes, but none that the idle core can reach. */
    DONE(SYS_PAGE_TABLE_UNMAP, SIBLING + 1, OWN, 1);
    CHECK(!hardware.spins && !other_hardware.is_pending[VECTOR_SETTLE]);
}

static long free_before;

static void wake_other_core(void)
{
    CHECK(other_hardware.is_pending[VECTOR_SETTLE]);
    CHECK(memory_free_pages(&held(MEMORY)->memory) == (uint64_t)free_before);
    running = &other_core;
    core_idle(&other_core);
    running = &core;
}

static void unmap_last_page_beside_idle_core(void (*steps)(void))
{
    furnish_siblings(false);
    visit(&other_core, tables[0], OWN);
    other_core.is_idle = true;
    free_before = CALL(SYS_MEMORY_FREE, MEMORY);
    meanwhile = steps;
    DONE(SYS_PAGE_TABLE_UNMAP, SIBLING, OWN, 1);
    CHECK(!meanwhile && CALL(SYS_MEMORY_FREE, MEMORY) == free_before + ROOT_LEVEL);
}

static void an_idle_core_is_woken_before_its_nodes_are_freed(void)
{
    unmap_last_page_beside_idle_core(wake_other_core);
    CHECK(other_hardware.flushes == 1 && other_hardware.loaded_while_catching_up);
}

static void finish_catching_up(void)
{
    CHECK(memory_free_pages(&held(MEMORY)->memory) == (uint64_t)free_before);
    other_core.is_catching_up = false;
}

/* As far as core_idle goes before it flushes. */
static void start_catching_up(void)
{
    other_core.is_idle = false;
    other_core.is_catching_up = true;
    other_core.askers = 0;
    meanwhile = finish_catching_up;
}

static void nodes_are_not_freed_until_the_woken_core_has_flushed(void)
{
    unmap_last_page_beside_idle_core(start_catching_up);
}

static jmp_buf held_up;

static void hold_up(void)
{
    tlb_model_before_load = NULL;
    longjmp(held_up, 1);
}

static void finish_switch(void)
{
    CHECK(memory_free_pages(&held(MEMORY)->memory) == (uint64_t)free_before);
    running = &other_core;
    paging_load(other_core.cpu.page_table);
    running = &core;
}

/* The other core stands still at the last instruction before its load. */
static void unmap_during_switch(uint64_t from, uint64_t to, uint64_t space, uint64_t address)
{
    visit(&other_core, from, address);
    running = &other_core;
    tlb_model_before_load = hold_up;
    if (!setjmp(held_up))
        tlb_switch(&other_core.cpu, to);
    running = &core;
    free_before = CALL(SYS_MEMORY_FREE, MEMORY);
    meanwhile = finish_switch;
    DONE(SYS_PAGE_TABLE_UNMAP, space, address, 1);
    CHECK(!meanwhile && CALL(SYS_MEMORY_FREE, MEMORY) > free_before + 1);
}

static void nodes_are_not_freed_under_a_core_that_is_leaving_their_table(void)
{
    furnish_siblings(true);
    unmap_during_switch(tables[0], tables[2], SIBLING, OWN);
}

static void nodes_are_not_freed_under_a_core_that_is_entering_their_table(void)
{
    furnish_siblings(true);
    visit(&other_core, tables[0], OWN);
    unmap_during_switch(tables[2], tables[0], SIBLING, OWN);
}

static void shared_nodes_are_not_freed_under_a_core_that_is_leaving_them(void)
{
    const uint64_t address = CLIENT_BASE + (1ULL << 30);

    furnish_siblings(false);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, address, 1, MEMORY);
    DONE(SYS_PAGE_TABLE_CREATE, MEMORY, NEW, true);
    unmap_during_switch(tables[0], held(NEW)->page_table, SPACE, address);
}

/* It has yet to take its interrupt. */
static void call_from_other_core(void)
{
    CHECK(memory_free_pages(&held(MEMORY)->memory) == (uint64_t)free_before);
    CHECK(OTHER_CALL(SYS_PAGE_TABLE_ADDRESS, SPACE, CLIENT_BASE) == KERNEL_NOT_MAPPED);
    CHECK(!other_hardware.spins);
}

static void a_change_waits_without_the_lock_and_only_then_frees(void)
{
    furnish_siblings(false);
    DONE(SYS_CAPABILITY_COPY, SPACE, OTHER_SCHEDULER_TABLE, SPACE);
    free_before = CALL(SYS_MEMORY_FREE, MEMORY);
    meanwhile = call_from_other_core;
    DONE(SYS_PAGE_TABLE_UNMAP, SPACE, CLIENT_BASE, 1);
    CHECK(!meanwhile && CALL(SYS_MEMORY_FREE, MEMORY) == free_before + 1);
}

static void check_other_is_settled(void)
{
    CHECK(!other_core.must_settle);
}

/* The first half of SYS_COMPONENT_STOP. */
static void stop_the_waiter(void)
{
    component_stop(components[SERVER_ID]);
    cores_ask_to_settle(&core);
    meanwhile = check_other_is_settled;
}

static void a_core_that_waits_for_its_change_settles_and_looks_again(void)
{
    other_core_start();
    DONE(SYS_CAPABILITY_COPY, ROOT_SPACE, SERVER_TABLE, ROOT_SPACE);
    OTHER_CALL(SYS_CALL, 0, 0, 0, ENDPOINT);
    meanwhile = stop_the_waiter;
    OTHER_CALL(SYS_PAGE_TABLE_UNMAP, ROOT_SPACE, FRAMES_BASE + PAGE_BYTES, 1);
    CHECK(!meanwhile && other_core.component == components[CLIENT_ID]);
}

static void a_destroyed_components_gate_table_is_gone_from_every_space(void)
{
    const uint64_t address = GATE_TABLES_ADDRESS + (uint64_t)SERVER_ID * GATE_TABLE_BYTES;

    furnish_siblings(true);
    DONE(SYS_COMPONENT_STOP, SERVER);
    for (int is_destroyed = 0; is_destroyed < 2; is_destroyed++) {
        for (int i = 0; i < 2; i++)
            visit(cores[i], tables[0], address), visit(cores[i], tables[2], address);
        if (!is_destroyed)
            DONE(SYS_COMPONENT_DESTROY, SERVER);
    }
}

void test_tlb(void)
{
    TEST(random_changes_leave_nothing_stale_under_any_pcid);
    TEST(random_changes_leave_nothing_stale_without_pcids);
    TEST(entries_outlast_a_switch);
    TEST(a_new_page_table_at_an_old_address_inherits_nothing);
    TEST(only_a_core_that_runs_the_space_is_interrupted);
    TEST(a_change_costs_other_spaces_no_entries);
    TEST(an_idle_core_is_not_woken_for_a_change);
    TEST(an_idle_core_is_not_awaited_for_an_earlier_change);
    TEST(an_idle_core_is_woken_before_its_nodes_are_freed);
    TEST(nodes_are_not_freed_until_the_woken_core_has_flushed);
    TEST(nodes_are_not_freed_under_a_core_that_is_leaving_their_table);
    TEST(nodes_are_not_freed_under_a_core_that_is_entering_their_table);
    TEST(shared_nodes_are_not_freed_under_a_core_that_is_leaving_them);
    TEST(a_change_waits_without_the_lock_and_only_then_frees);
    TEST(a_core_that_waits_for_its_change_settles_and_looks_again);
    TEST(a_destroyed_components_gate_table_is_gone_from_every_space);
}
