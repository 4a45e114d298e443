/* gates/callgate.inc. A `syscall` and the `ret` after it are one step. */

/* What lies below frame 0 is the DCB's padding. */
#define BELOW_FRAMES 254

inline callgate_step()
{
    if
    ENTER_SYSTEM_DOMAIN(call_enters_system_domain, call_knows_its_thread, CALLGATE)
    STEP(5, LOAD(rbp = DCB.top))
    STEP(6, LOAD(r12 = FRAME(0).component))
    STEP_ON(7, any_up_to(rbp, MAX_CALL_DEPTH),
            CHECK(call_has_room, rbp >= MAX_CALL_DEPTH, CALL_BY_KERNEL))
    STEP_ON(8, any_slot(r10), CHECK(call_slot_in_table, r10 >= GATE_SLOTS, CALL_BY_KERNEL))
    STEP(9, LOAD(rax = gate_tables[SLOT(ID(r12), r10)]))
#if CORES == 2
    /* The second word of the entry matters only if it can change after the first is read. */
    STEP(10, LOAD(r15 = IN_SLOT(SLOT(ID(r12), r10), shared.gate_function, rax); r14 = ID(rax)))
#else
    STEP(10, COMPUTE(r14, rax, ID(rax)))
#endif
    STEP(11, LOAD(CHECK(call_is_granted, rax != RECORD.identity, CALL_BY_KERNEL)))
    STEP(12, STORE(FRAME(0).sp = rsp))
    STEP(13, STORE(FRAME(1).component = rax))
    STEP(14, LOAD(r13 = rbx + FIRST_STACK(r14)))
    STEP(15, LOAD(rax = RECORD.rights))
    STEP(16, COMPUTE(rbp, rbp, rbp + 1))
    STEP(17, STORE(DCB.top = rbp))
    STEP(CALL_COMMITTED, STORE_SCB(scb.rights = rax))
    LEAVE_SYSTEM_DOMAIN(call_leaves_system_domain, 19)
    STEP(CALL_LEFT, rsp = r13)
    STEP(22, pc = OUTSIDE)

    ENTER_SYSTEM_DOMAIN(return_enters_system_domain, return_knows_its_thread, RETURN_GATE)
    STEP(27, LOAD(rbp = DCB.top))
    STEP(28, LOAD(CHECK(return_answers_gate_call, rbp <= DCB.floor, BREACH)))
    STEP(29, COMPUTE(rbp, rbp, (rbp -> rbp - 1 : BELOW_FRAMES)))
    STEP(30, LOAD(rax = (rbp == BELOW_FRAMES -> 0 : FRAME(0).component)))
    STEP(31, COMPUTE(r14, rax, ID(rax)))
    STEP(32, LOAD(CHECK(return_finds_caller_alive, rax != RECORD.identity, RETURN_BY_KERNEL)))
    STEP(33, LOAD(r13 = FRAME(0).sp))
    STEP(34, LOAD(rax = RECORD.rights))
    STEP(35, STORE(DCB.top = rbp))
    STEP(RETURN_COMMITTED, STORE_SCB(scb.rights = rax))
    LEAVE_SYSTEM_DOMAIN(return_leaves_system_domain, 37)
    STEP(RETURN_LEFT, rsp = r13)
    STEP(40, pc = OUTSIDE)

    STEP_ON(CALL_BY_KERNEL, any_slot(r10), pc = OUTSIDE; trap = SYS_CALL)
    STEP(RETURN_BY_KERNEL, pc = BREACH; trap = SYS_RETURN)
    fi
}
