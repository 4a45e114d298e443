/*
 * What keeps the search small. Values that nothing should read again become ANY, so that states
 * which differ only in them count as one. If something does read one, it takes every value, or
 * indexes no table and satisfies no rule.
 */

inline forget_registers()
{
    rax = ANY; rbx = ANY; rbp = ANY; rsi = ANY; rdi = ANY;
    r10 = ANY; r12 = ANY; r13 = ANY; r14 = ANY; r15 = ANY
}

inline forget_unused_frames(which)
{
    dcbs[which].frames[dcbs[which].top].sp = ANY;
    for (j : dcbs[which].top + 1 .. FRAME_COUNT - 1) {
        dcbs[which].frames[j].component = ANY;
        dcbs[which].frames[j].sp = ANY;
        threads[which].calls_in[j].sp = ANY;
        threads[which].calls_in[j].page_table = ANY;
        threads[which].calls_in[j].floor = ANY
    };
    dcbs[which].sp = (dcbs[which].ip -> dcbs[which].sp : ANY)
}

inline forget_dead_values()
{
    if
    :: pc == OUTSIDE ->
        forget_registers();
        rsp = OWN_SP(scb.thread, dcbs[scb.thread].top);
        forget_unused_frames(scb.thread)
    :: else
    fi
}

#define MAY_TAKE_UPCALL (UPCALLS && scb.thread == INTERRUPTED && ME.depth == 0)
#define AT_AN_ENTRY (pc == CALLGATE || pc == RETURN_GATE || pc == DISPATCH_GATE)
#define PAST_A_GATE (pc > CALL_LEFT && pc < RETURN_GATE || \
                     pc > RETURN_LEFT && pc < DISPATCH_GATE || pc > ANSWER_LEFT)

/*
 * A thread that will go on where its own jump could take it counts as about to jump, which covers
 * that and more. At a gate's `left`, only the new sp matters.
 */
inline forget_interrupted_values()
{
    if
    :: gate_pkru
    :: else ->
        if
        :: MAY_TAKE_UPCALL && ME.progress == ASKED_PROPERLY && HAS_BEGUN_CALL ->
            i = r10; forget_registers(); r10 = i
        :: ME.progress == ASKED_AT_OWN_RISK || ME.progress == ASKED_PROPERLY && AT_AN_ENTRY ->
            pc = OUTSIDE;
            ME.progress = IN_OWN_CODE;
            forget_dead_values()
        :: pc == CALL_LEFT || pc == RETURN_LEFT -> i = r13; forget_registers(); r13 = i; rsp = ANY
        :: pc == DISPATCH_LEFT -> i = r14; forget_registers(); r14 = i; rsp = ANY
        :: pc == ANSWER_LEFT -> i = r12; forget_registers(); r12 = i; rsp = ANY
        :: PAST_A_GATE -> forget_registers()
        :: else
        fi;
        ME.progress = (ME.progress == DISPATCHED -> RESUMED : ME.progress);
        /* The kernel may yet finish the return, with the sp that the gate has used. */
        i = (MAY_TAKE_UPCALL && ME.progress == RESUMED -> dcbs[scb.thread].frames[0].sp : ANY);
        forget_unused_frames(scb.thread);
        if
        :: i != ANY -> dcbs[scb.thread].frames[0].sp = i
        :: else
        fi
    fi
}
