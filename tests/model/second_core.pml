/*
 * The constructor's system calls on a second core, one step for each store that the first can see,
 * in the order of kernel/objects/capability.c, component.c and cores.c. The lock lets one run
 * at a time. A step that starts or ends a call also tells the oracle.
 */

/* Where each call starts in the list of stores. */
#define NONE 0
#define EMPTY_SLOT 1
#define FILL_SLOT 4
#define SLOT_DONE 9
#define STOP 10
#define FAULT_STOP 13
#define DESTROY 16
#define CREATE 18
#define TAKE_THREAD 19
#define GIVE_THREAD 22

#define START(condition, first, effect) \
    :: d_step { !shared.next_store && (condition) -> shared.next_store = first; effect }
#define THEN(number, effect) \
    :: d_step { shared.next_store == (number) && !shared.settling -> shared.next_store++; effect }
#define LAST(number, effect) THEN(number, effect; shared.next_store = NONE)
#define SETTLE_IF(condition) shared.settling = ((condition) -> SET_FLAG : 0)
#define EITHER(condition, one, other) if :: condition -> one :: else -> other fi

/* cores_settle, or for a fault only cores_ask_to_settle. */
#define ASK(sets_flag) \
    EITHER(sets_flag, shared.must_settle = true, \
           shared.is_interrupted = shared.is_interrupted || !shared.is_idle)
#define WAITS (KEPT(waiting_for_answer) && shared.next_store != FAULT_STOP + 2)
#define SETTLING_STEPS \
    :: d_step { shared.settling == SET_FLAG -> ASK(KEPT(asking_before_looking)); \
                shared.settling++ } \
    :: d_step { shared.settling == INTERRUPT_UNLESS_IDLE -> ASK(!KEPT(asking_before_looking)); \
                shared.settling = (WAITS -> AWAIT_ANSWER : 0) } \
    :: d_step { shared.settling == AWAIT_ANSWER && (!shared.must_settle || shared.is_idle) -> \
                shared.settling = 0 }

#define OLD endpoints[CONTESTED_SLOT]
#define NEW shared.copied
#define OLD_EXISTS \
    (ID(OLD) != SERVER || \
     OLD == (KEPT(settling_for_stopped_server) -> shared.server_object : identities[SERVER]))
#define MAY_BE_IN_USE (shared.holds_endpoint && OLD_EXISTS)

/* SYS_CAPABILITY_COPY of an endpoint to that instance, or SYS_CAPABILITY_DELETE for 0. */
inline start_change(instance)
{
    NEW = instance;
    leaving.grant = granted[CONTESTED_SLOT];
    granted[CONTESTED_SLOT] = NEW;
    shared.with_gate = ALIVE(NEW) && REACHES(SCHEDULER, ID(NEW));
    shared.was_in_use = MAY_BE_IN_USE && (NEW -> KEPT(settling_on_replace)
                                              : KEPT(settling_on_delete));
    shared.next_store = (NEW && shared.holds_endpoint && !OLD_EXISTS -> FILL_SLOT : EMPTY_SLOT)
}

#define STORE_GATE(function) \
    if :: shared.with_gate -> \
          EITHER(function, shared.gate_function = NEW, gate_tables[CONTESTED_SLOT] = NEW) \
       :: else fi
#define STORE_ENDPOINT(function) EITHER(function, shared.endpoint_function = NEW, OLD = NEW)
#define STORE_STOP(record) EITHER(record, records[SERVER].identity = 0, identities[SERVER] = 0)

inline server_is_dead()
{
    living[SERVER] = 0;
    leaving.server = false
}

inline second_core_step()
{
    if
    SETTLING_STEPS
#if OPERATIONS & ON_SLOT
    START(true, EMPTY_SLOT, start_change(0))
    START(true, EMPTY_SLOT, start_change(IDENTITY(SERVER, births[SERVER])))
    START(true, EMPTY_SLOT, start_change(living[LEFT]))
#endif
#if OPERATIONS & ON_SERVER
    START(ID(OLD) == SERVER && OLD < identities[SERVER], EMPTY_SLOT,
          start_change(identities[SERVER]))
    THEN(EMPTY_SLOT, EITHER(KEPT(clearing_before_settling), gate_tables[CONTESTED_SLOT] = 0, skip))
    THEN(2, shared.holds_endpoint = false; SETTLE_IF(shared.was_in_use); shared.was_in_use = false)
    /* These two stores change something only in the mutants that put them here. */
    THEN(3, gate_tables[CONTESTED_SLOT] = 0;
            shared.holds_endpoint = NEW && !KEPT(endpoint_type_last);
            shared.next_store = (NEW -> FILL_SLOT : SLOT_DONE))
    THEN(FILL_SLOT, STORE_ENDPOINT(KEPT(endpoint_function_first)))
    THEN(5, STORE_ENDPOINT(!KEPT(endpoint_function_first)))
    THEN(6, shared.holds_endpoint = true)
    THEN(7, STORE_GATE(KEPT(gate_function_first)))
    THEN(8, STORE_GATE(!KEPT(gate_function_first)))
    LAST(SLOT_DONE, leaving.grant = 0; NEW = 0; shared.with_gate = false)

    START(shared.server_object, STOP, leaving.server = true)
    THEN(STOP, STORE_STOP(!KEPT(record_stops_last)))
    THEN(11, STORE_STOP(KEPT(record_stops_last)); SETTLE_IF(KEPT(settling_on_stop)))
    LAST(12, server_is_dead())

    START(identities[SERVER], FAULT_STOP, leaving.server = true)
    THEN(FAULT_STOP, STORE_STOP(!KEPT(record_stops_last)))
    THEN(14, STORE_STOP(KEPT(record_stops_last)); SETTLE_IF(KEPT(asking_on_fault)))
    LAST(15, skip)

    START(shared.server_object && !identities[SERVER], DESTROY, skip)
    THEN(DESTROY, shared.server_object = 0; SETTLE_IF(KEPT(settling_on_destroy)))
    LAST(17, server_is_dead(); unfreed_server = 0)

    START(!shared.server_object && births[SERVER] < GENERATIONS, CREATE, component_make(SERVER))
    LAST(CREATE, shared.server_object = identities[SERVER]; unfreed_server = living[SERVER])
#endif
#if OPERATIONS & ON_THREAD
    START(threads[1].has_capability, TAKE_THREAD, skip)
    THEN(TAKE_THREAD, dcbs[1].core_tag = 0)
    THEN(20, threads[1].has_capability = false; SETTLE_IF(KEPT(settling_for_thread)))
    LAST(21, truth[1].may_be_dispatched = false)

    START(!threads[1].has_capability, GIVE_THREAD,
          truth[1].may_be_dispatched = true; threads[1].has_capability = true)
    LAST(GIVE_THREAD, dcbs[1].core_tag = CORE_TAG)
#endif
    fi
}

inline second_core_boot()
{
    shared.must_settle = false; shared.is_idle = false; shared.is_interrupted = false;
    shared.next_store = NONE; shared.settling = 0;
    NEW = 0; shared.with_gate = false; shared.was_in_use = false;
    shared.holds_endpoint = OLD != 0; shared.endpoint_function = OLD; shared.gate_function = OLD;
    shared.server_object = identities[SERVER]; unfreed_server = living[SERVER];
    leaving.grant = 0; leaving.server = false
}
