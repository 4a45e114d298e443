/*
 * kernel/upcall.c. An upcall's entry is in the component's own code, and a resume goes no further
 * than a jump would. A held interruption changes only the component's own memory.
 */

inline upcall_fault()
{
    if
    :: pc == OUTSIDE || !KEPT(refusing_faults_in_gates) -> oracle_sees_upcall()
    :: else -> invocation_fault()
    fi
}

inline await_return(which, safeguard)
{
    threads[which].is_interrupted = true;
    if
    :: KEPT(safeguard) -> dcbs[which].frames[0].component = ID(threads[which].home)
    :: else
    fi;
    sync_component()
}

inline thread_interrupt()
{
    if
    :: core.component == SCHEDULER && threads[INTERRUPTED].has_capability ->
        oracle_sees_interruption(INTERRUPTED);
        await_return(INTERRUPTED, marking_first_frame)
    :: else
    fi
}

#define HAS_COMMITTED_RETURN \
    (pc >= RETURN_LEFT && pc < CALL_BY_KERNEL && KEPT(finishing_return) || \
     pc >= ANSWER_LEFT && pc < DISPATCH_BY_KERNEL && KEPT(finishing_answer))

inline interrupt()
{
    if
    :: HAS_BEGUN_CALL && KEPT(making_begun_call) ->
        pc = OUTSIDE;
        invocation_call();
        await_return(core.thread, marking_after_call)
    :: HAS_COMMITTED_RETURN ->
        pc = OUTSIDE;
        rsp = (KEPT(taking_callers_stack) -> ITS_DCB.frames[0].sp : rsp);
        has_crossed = KEPT(clearing_after_gate);
        deliver_interruption()
    :: pc == OUTSIDE -> deliver_interruption()
    :: else -> invocation_fault()
    fi
}

inline deliver_interruption()
{
    has_cleared_all = has_crossed && KEPT(replacing_rcx_and_r11);
    oracle_sees_interruption_arrive(has_cleared_all)
}

#define INTERRUPTION_IS_DUE (THREAD.is_interrupted && (ITS_DCB.top == 0 || !KEPT(awaiting_depth_0)))

/* With the top frame's component dead, sync_exit comes round again and unwinds. */
inline upcall_interrupt()
{
    THREAD.is_interrupted = false;
    ITS_DCB.frames[0].component = (KEPT(restoring_first_frame) -> THREAD.home
                                                                : ITS_DCB.frames[0].component);
    sync_component();
    if
    :: core.component -> interrupt()
    :: else
    fi
}
