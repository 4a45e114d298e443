/* kernel/objects/thread.c, and the switch to the scheduler of kernel/core.c. */

#define EACH_REGISTER(action, which) \
    action(which, pc); action(which, rax); action(which, rbx); action(which, rbp); \
    action(which, rsi); action(which, rdi); action(which, rsp); action(which, r10); \
    action(which, r12); action(which, r13); action(which, r14)
#define SAVE(which, register) threads[which].context.register = register
#define RESTORE(which, register) register = threads[which].context.register
#define FORGET(which, register) threads[which].context.register = ANY

inline thread_preempt()
{
    EACH_REGISTER(SAVE, core.thread);
    THREAD.context.pkru = gate_pkru;
    THREAD.state = PREEMPTED
}

#define CAN_RESUME(which) \
    (threads[which].state == PREEMPTED || threads[which].state == LIVE && dcbs[which].ip)

inline thread_resume(which)
{
    core.thread = which;
    if
    :: THREAD.state == PREEMPTED ->
        EACH_REGISTER(RESTORE, core.thread);
        gate_pkru = THREAD.context.pkru;
        EACH_REGISTER(FORGET, core.thread);
        THREAD.context.pkru = 0
    :: else -> pc = OUTSIDE; rsp = ITS_DCB.sp; gate_pkru = 0
    fi;
    THREAD.state = LIVE;
    ITS_DCB.ip = 0;
    scb.thread = core.thread;
    sync_component()
}

inline thread_dispatch()
{
    if
    :: core.component == SCHEDULER && rdi < THREADS && threads[rdi].has_capability &&
       rdi != core.thread && CAN_RESUME(rdi) ->
        ITS_DCB.ip = rsi;
        ITS_DCB.sp = rsp;
        thread_resume(rdi)
    :: else
    fi
}

inline enter_scheduler()
{
    if
    :: CAN_RESUME(0) -> thread_resume(0)
    :: else -> halted = true
    fi
}
