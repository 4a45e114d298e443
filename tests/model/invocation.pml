/* kernel/invocation.c. core.component is an id, or 0 for a stopped one. */

#define THREAD threads[core.thread]
#define ITS_DCB dcbs[core.thread]
#define ALIVE(identity) ((identity) && identities[ID(identity)] == (identity) -> ID(identity) : 0)

inline thread_set_floor(which, new_floor, new_table)
{
    threads[which].floor = new_floor;
    threads[which].page_table = new_table;
    dcbs[which].floor = (KEPT(publishing_floor) -> threads[which].floor : 0);
    dcbs[which].page_table = (KEPT(publishing_page_table) -> threads[which].page_table : 0)
}

/* No component may bring this about. A mutant only halts here: it has to do real harm to fail. */
inline abandon_thread()
{
    REQUIRE(no_thread_is_abandoned, WITHOUT != nothing);
    halted = true
}

inline sync_component()
{
    if
    :: ITS_DCB.top < THREAD.floor || ITS_DCB.top >= FRAME_COUNT -> abandon_thread()
    :: else ->
        core.depth = ITS_DCB.top;
        core.component = ALIVE(ITS_DCB.frames[core.depth].component)
    fi
}

inline enter_server(server)
{
    core.depth++;
    THREAD.calls_in[core.depth].sp = rsp;
    THREAD.calls_in[core.depth].page_table = THREAD.page_table;
    THREAD.calls_in[core.depth].floor = THREAD.floor;
    ITS_DCB.frames[core.depth].component = server;
    thread_set_floor(core.thread, core.depth, TABLE_OF(ID(server)));
    ITS_DCB.top = core.depth;
    core.component = ID(server);
    rsp = FIRST_STACK(ID(server)) + core.thread
}

inline invocation_call()
{
#if CORES == 2
    i = r10; forget_registers(); r10 = i;
    pc = KERNEL_CALL
#else
    i = (r10 < GATE_SLOTS -> ALIVE(endpoints[SLOT(core.component, r10)]) : 0);
    if
    :: i && core.depth < MAX_CALL_DEPTH -> enter_server(identities[i])
    :: else
    fi
#endif
}

inline leave_server()
{
    if
    :: core.depth == THREAD.floor ->
        rsp = THREAD.calls_in[core.depth].sp;
        thread_set_floor(core.thread, THREAD.calls_in[core.depth].floor,
                         THREAD.calls_in[core.depth].page_table)
    :: else -> rsp = ITS_DCB.frames[core.depth - 1].sp
    fi;
    pc = OUTSIDE;
    has_crossed = true;
    core.depth--;
    ITS_DCB.top = core.depth;
    core.component = ALIVE(ITS_DCB.frames[core.depth].component)
}

inline component_stop(id)
{
    records[id].identity = (KEPT(clearing_record) -> 0 : records[id].identity);
    identities[id] = 0
}

/* The report's call to the constructor and its return are left out: the unwinding follows. */
inline invocation_fault()
{
    oracle_sees_fault();
    halted = !HAS(MORTAL, core.component);
    component_stop(core.component);
    core.component = 0
}

inline invocation_return()
{
    if
    :: core.depth == 0 ||
       core.depth != THREAD.floor && ALIVE(ITS_DCB.frames[core.depth - 1].component) ->
        invocation_fault()
    :: else -> leave_server()
    fi
}
