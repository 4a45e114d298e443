/*
 * What the constructor has kernel/objects/capability.c, component.c and thread.c do. It is
 * trusted, so each operation also tells the oracle what is legal from now on. It may act whenever
 * the active thread is outside the gates, wherever the other threads were preempted.
 */

/* The server that the spec names for each slot. */
byte wired[SLOT(IDS, 0)];
#define wire(client, slot, server) wired[SLOT(client, slot)] = server

#define REACHES(client, server) \
    (KEY_OF(client) != KEY_OF(server) && \
     (TABLE_OF(server) == PARENT_TABLE || TABLE_OF(server) == TABLE_OF(client)))

/* Asks for a gate every time, and does without one if the kernel refuses. */
inline grant_call(slot)
{
    endpoints[slot] = identities[wired[slot]];
    gate_tables[slot] =
        (!KEPT(checking_reach) || REACHES(slot / GATE_SLOTS, wired[slot]) -> endpoints[slot] : 0);
    granted[slot] = living[wired[slot]]
}

inline revoke_call(slot)
{
    gate_tables[slot] = (KEPT(clearing_gate_entry) -> 0 : gate_tables[slot]);
    endpoints[slot] = 0;
    granted[slot] = 0
}

inline grant_thread(which)
{
    threads[which].has_capability = true;
    dcbs[which].core_tag = CORE_TAG;
    truth[which].may_be_dispatched = true
}

inline revoke_thread(which)
{
    dcbs[which].core_tag = (KEPT(clearing_core_tag) -> 0 : dcbs[which].core_tag);
    threads[which].has_capability = false;
    truth[which].may_be_dispatched = false
}

/* It takes the id and the key of its predecessor. Others' capabilities to that one stay. */
inline component_make(id)
{
    generations[id] = (KEPT(new_generation) -> generations[id] + 1 : 1);
    identities[id] = IDENTITY(id, generations[id]);
    records[id].identity = identities[id];
    records[id].rights = RIGHTS_OF(id);
    births[id]++;
    living[id] = IDENTITY(id, births[id])
}

inline thread_make(which)
{
    dcbs[which].top = 0;
    dcbs[which].ip = 0;
    dcbs[which].frames[0].component = identities[HOME_OF(which)];
    threads[which].home = (UPCALLS -> identities[HOME_OF(which)] : 0);
    threads[which].is_interrupted = false;
    truth[which].is_owed = false;
    forget_unused_frames(which);
    thread_set_floor(which, 0, TABLE_OF(HOME_OF(which)));
    EACH_REGISTER(FORGET, which);
    threads[which].context.pc = OUTSIDE;
    threads[which].context.rsp = OWN_SP(which, 0);
    threads[which].context.pkru = 0;
    threads[which].state = PREEMPTED;
    for (j : 1 .. FRAME_COUNT - 1) { truth[which].instance[j] = 0 };
    truth[which].instance[0] = living[HOME_OF(which)];
    truth[which].depth = 0;
    truth[which].by_kernel = 0;
    truth[which].progress = IN_OWN_CODE;
    grant_thread(which)
}

#define IS_MORTAL(id) HAS(MORTAL, id)

inline constructor_acts()
{
    choose(chosen, 0, SLOT(IDS, 0) - 1);
    if
    :: d_step { HAS(REVOCABLE_SLOTS, chosen) && endpoints[chosen] -> revoke_call(chosen) }
    :: d_step { living[wired[chosen]] && granted[chosen] != living[wired[chosen]] ->
                grant_call(chosen) }
    :: d_step { HAS(REVOCABLE_THREADS, chosen) -> revoke_thread(chosen) }
    :: d_step { HAS(REVOCABLE_THREADS, chosen) -> grant_thread(chosen) }
    :: d_step { IS_MORTAL(chosen) && living[chosen] -> component_stop(chosen); living[chosen] = 0 }
    :: d_step { IS_MORTAL(chosen) && !living[chosen] && births[chosen] < GENERATIONS ->
                component_make(chosen);
                for (i : SLOT(chosen, 0) .. SLOT(chosen, GATE_SLOTS - 1)) { grant_call(i) };
                i = 0 }
    :: d_step { chosen < THREADS && threads[chosen].state == ENDED && living[HOME_OF(chosen)] ->
                thread_make(chosen) }
    :: chosen == 0 /* any other system call */
    :: else
    fi
}

inline boot()
{
    WIRING;
    records[0].identity = ANY;
    for (i : 1 .. IDS - 1) { generations[i] = 0; births[i] = 0; component_make(i) };
    for (i : SLOT(1, 0) .. SLOT(IDS, 0) - 1) { grant_call(i) };
    for (i : 0 .. THREADS - 1) { thread_make(i) };
    thread_resume(0);
    true_thread = 0;
    pkru = RIGHTS_OF(SCHEDULER);
    scb.rights = pkru;
    cr3 = PARENT_TABLE;
    halted = false;
#if CORES == 2
    second_core_boot();
#endif
    i = 0; j = 0
}
