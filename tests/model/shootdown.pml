/*
 * Unmapping, with its shootdown: kernel/cores.c and kernel/x86/tlb.h, one step for each access that
 * the other core can see. Core 1 unmaps a page and maps it anew, for ever. Core 0 does the same with
 * the other page, or else it changes page tables, halts and writes upcalls.
 *
 * Page 0 is only in table 0. Page 1 lies below a node that tables 0 and 1 share. Table 2 has neither.
 */

mtype = {
    nothing,
    erasing_note, erasing_all_notes, erasing_before_looking, announcing_before_reading,
    looking_for_shared_node, sparing_other_spaces, asking_before_interrupting,
    waiting_before_freeing, answering_while_waiting, flushing_on_waking, loading_before_upcall,
    waking_for_nodes, waiting_for_catching_up, looking_at_last_loaded, loading_before_leaving,
    looking_in_order
};

#include "mutation.pml"

bit freed_page_is_in_no_tlb = 1, kernel_writes_no_freed_page = 1, only_its_cores_are_asked = 1;
bit interrupt_is_on_its_way = 1, nobody_waits_for_ever = 1, freed_node_is_in_no_cache = 1;

#define BIT(n) (1 << (n))
#define SHARED_PAGE 1
#define LEADS_TO(table, page) ((table) <= (page))
/* A TLB is a set of these. */
#define ENTRY(table, page) (LEADS_TO(table, page) -> BIT((table) + (page)) : 0)
#define ENTRIES_OF_TABLE(table) (ENTRY(table, 0) | ENTRY(table, 1))
#define ENTRIES_OF_PAGE(page) (ENTRY(0, page) | ENTRY(1, page))

typedef Core {
    byte announced, cr3; /* cpu.page_table, and what is really loaded */
    byte last_loaded;
    byte notes;          /* the tables whose PCIDs it takes to be good */
    bit disowns_all, is_idle, is_catching_up, is_interrupted, is_in_kernel;
    byte askers;
    byte changed; /* the page that it is unmapping */
    byte tlb;
    /* For the rules: its entries for frames that were freed, and the pages that its kernel writes. */
    byte stale, writes
};

Core cores[2];
byte mapped = 3;
bit both_unmap, page_of_core_1, frees_nodes;

#define ME cores[self]
#define OTHER cores[1 - self]
#define DROP(entries) ME.tlb = ME.tlb & ~(entries); ME.stale = ME.stale & ~(entries)
#define EITHER(condition, one, other) if :: condition -> one :: else -> other fi

inline announce_if(is_now, table)
{
    ME.announced = ((is_now) -> table : ME.announced)
}

inline tlb_switch(table)
{
    if
    :: ME.announced != table ->
        announce_if(KEPT(announcing_before_reading), table);
        EITHER(KEPT(loading_before_leaving), skip, ME.last_loaded = table);
        if
        :: ME.disowns_all -> ME.disowns_all = false; ME.notes = 0
        :: else
        fi;
        if
        :: ME.notes & BIT(table) -> ME.cr3 = table
        :: else ->
            ME.notes = ME.notes | BIT(table);
            d_step { ME.cr3 = table; DROP(ENTRIES_OF_TABLE(table)) }
        fi;
        announce_if(!KEPT(announcing_before_reading), table);
        ME.last_loaded = table
    :: else
    fi
}

inline answer(asker)
{
    if
    :: ME.askers & BIT(asker) ->
        d_step { DROP(ENTRY(ME.cr3, cores[asker].changed)) };
        ME.askers = ME.askers & ~BIT(asker)
    :: else
    fi
}

inline core_settle()
{
    answer(0);
    answer(1)
}

inline core_idle()
{
    ME.is_idle = true;
    d_step { ME.is_idle = false; ME.is_interrupted = false };
    if
    :: ME.askers ->
       ME.is_catching_up = true;
       ME.askers = 0;
       if
       :: KEPT(flushing_on_waking) ->
           ME.disowns_all = true;
           d_step { DROP(ENTRIES_OF_TABLE(ME.cr3)) }
       :: else
       fi
    :: !ME.askers
    fi;
    core_settle();
    ME.is_catching_up = false
}

inline erase_if(is_now, core)
{
    if
    :: (is_now) && ME.changed != SHARED_PAGE && KEPT(erasing_note) ->
        core.notes = core.notes & ~BIT(0)
    :: (is_now) && ME.changed == SHARED_PAGE && KEPT(erasing_all_notes) -> core.disowns_all = true
    :: else
    fi
}

#define IS_CHANGED(table) \
    (table == 0 || !KEPT(sparing_other_spaces) || \
     table == 1 && ME.changed == SHARED_PAGE && KEPT(looking_for_shared_node))
#define FIRST_LOOK (KEPT(looking_in_order) -> OTHER.announced : OTHER.last_loaded)
#define SECOND_LOOK \
    (KEPT(looking_in_order) && KEPT(looking_at_last_loaded) -> OTHER.last_loaded : OTHER.announced)
#define ASK(core) core.askers = core.askers | BIT(self)
#define MAY_STAY_HALTED(core) (core.is_idle && !(frees_nodes && KEPT(waking_for_nodes)))
#define INTERRUPT(core) core.is_interrupted = core.is_interrupted || !MAY_STAY_HALTED(core)

#define SEES_CHANGED(table) \
    d_step { IS_CHANGED(table) -> REQUIRE(only_its_cores_are_asked, LEADS_TO(table, ME.changed)) }

inline ask_and_interrupt()
{
    EITHER(KEPT(asking_before_interrupting), ASK(OTHER), INTERRUPT(OTHER));
    EITHER(KEPT(asking_before_interrupting), INTERRUPT(OTHER), ASK(OTHER))
}

inline ask_other_core()
{
    erase_if(KEPT(erasing_before_looking), OTHER);
    if
    :: SEES_CHANGED(FIRST_LOOK); ask_and_interrupt()
    :: !IS_CHANGED(FIRST_LOOK) ->
        if
        :: SEES_CHANGED(SECOND_LOOK); ask_and_interrupt()
        :: !IS_CHANGED(SECOND_LOOK)
        fi
    fi;
    erase_if(!KEPT(erasing_before_looking), OTHER)
}

#define MUST_WAIT \
    ((OTHER.askers & BIT(self) && !MAY_STAY_HALTED(OTHER) || \
      OTHER.is_catching_up && KEPT(waiting_for_catching_up)) && KEPT(waiting_before_freeing))

inline unmap(page)
{
    d_step {
        mapped = mapped & ~BIT(page);
        ME.changed = page
    };
    ask_other_core();
    erase_if(true, ME);
    d_step { DROP(ENTRY(ME.cr3, page)) };
    do
    :: !MUST_WAIT -> break
    :: MUST_WAIT && ME.askers && KEPT(answering_while_waiting) -> core_settle()
    :: MUST_WAIT && !OTHER.is_in_kernel ->
        REQUIRE(interrupt_is_on_its_way, !MUST_WAIT || OTHER.is_in_kernel || OTHER.is_interrupted)
    :: timeout -> REQUIRE(nobody_waits_for_ever, false)
    od;
    skip;
    d_step {
        REQUIRE(kernel_writes_no_freed_page, !(OTHER.writes & BIT(page)));
        /* The way to a page's node is cached with the page. */
        REQUIRE(freed_node_is_in_no_cache, !frees_nodes || !(OTHER.tlb & ENTRY(OTHER.cr3, page)));
        ME.stale = ME.stale | ME.tlb & ENTRIES_OF_PAGE(page);
        OTHER.stale = OTHER.stale | OTHER.tlb & ENTRIES_OF_PAGE(page)
    }
}

/* own_memory of kernel/upcall.c, for a thread of table 0. */
inline write_upcall()
{
    EITHER(KEPT(loading_before_upcall), tlb_switch(0), skip);
    ME.writes = mapped & BIT(0);
    ME.writes = 0
}

inline run_user_code()
{
    d_step {
        ME.is_in_kernel = false;
        REQUIRE(freed_page_is_in_no_tlb, !(ME.stale & ENTRIES_OF_TABLE(ME.cr3)));
        ME.tlb = ME.tlb | (mapped & BIT(0) -> ENTRY(ME.cr3, 0) : 0) |
                 (mapped & BIT(1) -> ENTRY(ME.cr3, 1) : 0)
    }
}

#define IS_BYSTANDER (self == 0 && !both_unmap)
#define OWN_PAGE (self == page_of_core_1)

proctype core(bit self)
{
    byte choice;

    do
    :: run_user_code();
       if
       :: d_step { ME.is_interrupted -> ME.is_interrupted = false; ME.is_in_kernel = true };
          core_settle()
       :: d_step { !ME.is_interrupted -> ME.is_in_kernel = true };
          if
          :: atomic { IS_BYSTANDER -> select(choice : 0 .. 2) }; tlb_switch(choice); choice = 0
          :: IS_BYSTANDER -> core_idle()
          :: IS_BYSTANDER -> write_upcall()
          :: !IS_BYSTANDER && mapped & BIT(OWN_PAGE) -> unmap(OWN_PAGE)
          :: d_step { !IS_BYSTANDER && !(mapped & BIT(OWN_PAGE)) -> mapped = mapped | BIT(OWN_PAGE) }
          fi
       fi
    od
}

init
{
    atomic {
        CHOOSE_MUTANT;
        select(both_unmap : 0 .. 1);
        select(page_of_core_1 : 0 .. 1);
        select(frees_nodes : 0 .. 1);
        run core(0);
        run core(1)
    }
}
