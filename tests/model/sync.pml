/* kernel/sync.c, and the paths through it of kernel/x86/trap.c and kernel/syscall.c. */

inline sync_entry()
{
    if
    :: KEPT(reading_thread) && scb.thread != core.thread ->
        if
        :: scb.thread >= THREADS || threads[scb.thread].state != LIVE ||
           threads[scb.thread].page_table != THREAD.page_table -> abandon_thread()
        :: else -> core.thread = scb.thread
        fi
    :: else
    fi;
    if
    :: KEPT(reading_top) -> sync_component()
    :: else
    fi
}

/* Without `fresh_checks`, a gate goes on where it was, and still in the system domain. */
inline sync_span(entry, committed, left, fresh_checks)
{
    if
    :: pc >= entry && pc < committed ->
        if
        :: !KEPT(fresh_checks) ->
            gate_pkru = (pkru == SYSTEM_RIGHTS && pc != DISPATCH_LEFT -> pkru : 0)
        :: !KEPT(restart)
        :: else -> pc = entry
        fi
    :: pc >= committed && pc < left && KEPT(roll_forward) -> pc = left
    :: else
    fi
}

inline sync_interrupted_gate()
{
    ITS_DCB.ip = (KEPT(clearing_ip) -> 0 : ITS_DCB.ip);
    sync_span(CALLGATE, CALL_COMMITTED, CALL_LEFT, fresh_call_checks);
    sync_span(RETURN_GATE, RETURN_COMMITTED, RETURN_LEFT, fresh_return_checks);
    sync_span(DISPATCH_GATE, DISPATCH_COMMITTED, DISPATCH_LEFT, fresh_dispatch_checks);
    sync_span(DISPATCH_LEFT, ANSWER_COMMITTED, ANSWER_LEFT, fresh_answer_checks)
}

inline sync_exit()
{
    do
    :: halted -> break
    :: else ->
        oracle_judges_change();
        if
        :: core.component -> break
        :: !core.component && INTERRUPTION_IS_DUE -> upcall_interrupt()
        :: !core.component && !INTERRUPTION_IS_DUE && core.depth > 0 -> leave_server()
        :: else -> THREAD.state = ENDED; enter_scheduler()
        fi
    od;
    scb.rights = (KEPT(recomputing_scb_rights) -> RIGHTS_OF(core.component) : scb.rights);
    pkru = (gate_pkru && pc != OUTSIDE -> gate_pkru :
            (KEPT(recomputing_pkru) -> RIGHTS_OF(core.component) : pkru));
    cr3 = (KEPT(loading_page_table) -> THREAD.page_table : cr3)
}

inline core_settle()
{
    shared.must_settle = false
}

inline handle_trap()
{
    oracle_sees_service(core.component);
    if
    :: trap == INTERRUPT || trap == INTERRUPT_WHILE_BUSY ->
        shared.is_interrupted = false;
        core_settle();
        sync_interrupted_gate();
        forget_interrupted_values();
        if
        :: trap == INTERRUPT -> thread_preempt(); enter_scheduler()
        :: else
        fi
    /* A gate's fault finds the area empty. A component can make its own fatal. */
    :: trap == FAULT && core.component && (!UPCALLS || pc == OUTSIDE) -> invocation_fault()
    :: (trap == FAULT && UPCALLS && pc != OUTSIDE || trap == HANDLED_FAULT) && core.component ->
        upcall_fault()
    :: trap == SYS_INTERRUPT && core.component -> thread_interrupt()
    :: trap == SYS_CALL && core.component -> invocation_call()
    :: trap == SYS_RETURN && core.component -> invocation_return()
    :: trap == SYS_DISPATCH && core.component -> thread_dispatch()
    :: trap == SYS_IDLE && core.component -> pc = KERNEL_IDLE
    :: else
    fi
}

/* One step, since interrupts are off; but see kernel_steps.pml. */
inline kernel()
{
    if
    :: pc == KERNEL_EXIT -> pc = OUTSIDE
    :: else ->
        sync_entry();
        if
        :: halted
        :: else -> handle_trap()
        fi
    fi;
    if
    :: halted || IN_KERNEL
    :: else -> sync_exit()
    fi;
    trap = 0;
    gate_pkru = 0;
    if
    :: KEPT(reading_top) && !IN_KERNEL -> core.depth = 0; core.component = 0
    :: else
    fi
}
