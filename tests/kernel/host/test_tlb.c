/* No core uses a mapping that is gone, or another page table's, with or without PCIDs. */
#include "directed.h"
#include "kernel/page_table.h"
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

/* A replacement promises nothing to the other core, until the next settling. */
static bool other_may_be_stale;

/* As a thread on that core would. */
static void visit(struct core *which, uint64_t table, uint64_t address)
{
    const uint64_t *truth = paging_entry(table, address, 1, NULL);

    running = which;
    tlb_switch(&which->cpu, table);
    uint64_t seen = tlb_model_translate(address);
    running = &core;
    CHECK(seen == (truth ? *truth : 0) ||
          (which == &other_core && other_may_be_stale && address == CLIENT_BASE));
}

/* Makes a new page table at that address, as if its memory had been reclaimed. */
static void make_anew(uint64_t table)
{
    struct memory page = memory_range(table, 1);

    CHECK(page_table_make(&page, true) == table);
}

static void furnish_siblings(bool with_pcid)
{
    machine.features |= with_pcid ? MACHINE_USES_PCID : 0;
    other_may_be_stale = false;
    other_core_start_scheduler();
    DONE(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, MEMORY, 0, 1);
    DONE(SYS_PAGE_TABLE_LINK, ROOT_SPACE, SPACE, CLIENT_KEY);
    for (uint64_t i = 0; i < SIBLINGS; i++) {
        DONE(SYS_PAGE_TABLE_CREATE, MEMORY, SIBLING + i, true);
        tables[i] = held(SIBLING + i)->page_table;
        /* As if there were many more: each pair has one PCID. */
        while (i % 2 && (tlb_serial(tables[i]) - tlb_serial(tables[i - 1])) % PCID_COUNT)
            make_anew(tables[i]);
        DONE(SYS_PAGE_TABLE_LINK, SIBLING + i, SPACE, CLIENT_KEY);
        DONE(SYS_PAGE_TABLE_EXTEND, MEMORY, SIBLING + i, OWN, 1);
        DONE(SYS_PAGE_TABLE_MAP, SIBLING + i, OWN, MEMORY, i, 1);
    }
    tables[SIBLINGS] = held(SPACE)->page_table;
    tables[SIBLINGS + 1] = held(ROOT_SPACE)->page_table;
}

static void unlink_shared_page(void)
{
    running = &core;
    DONE(SYS_PAGE_TABLE_UNLINK, SPACE, CLIENT_BASE, 1, below(&dice, 2));
    other_may_be_stale = false;
}

static void unlink_while_other_idles(void)
{
    unlink_shared_page();
    running = &other_core;
}

static void change_at_random(void)
{
    for (int step = 0; step < STEPS; step++) {
        uint64_t choice = below(&dice, 24);

        if (choice == 0) {
            DONE(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE, MEMORY, below(&dice, FRAMES), 1,
                 MAP_REPLACE);
            other_may_be_stale = true;
        } else if (choice == 1) {
            hardware.spins = 0;
            unlink_shared_page();
        } else if (choice == 2) {
            meanwhile = unlink_while_other_idles;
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
    for (int i = 0; i < PCID_COUNT; i++)
        make_anew(tables[0]);
    visit(&core, tables[0], OWN);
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
    TEST(a_destroyed_components_gate_table_is_gone_from_every_space);
}
