/* The protected gates of gates/dispatch.inc. An ip is only zero or not: it may lead anywhere. */

#define NEXT dcbs[r12]

inline dispatch_step()
{
    if
    ENTER_SYSTEM_DOMAIN(dispatch_enters_system_domain, dispatch_knows_its_thread, DISPATCH_GATE)
    STEP(47, LOAD(rbp = DCB.top))
    STEP(48, LOAD(rax = FRAME(0).component))
    STEP_ON(49, any_identity(rax),
            LOAD_SCB(CHECK(dispatch_by_scheduler, rax != IDENTITY(SCHEDULER, 1),
                           DISPATCH_BY_KERNEL)))
    STEP_ON(50, any_thread(rdi),
            CHECK(dispatch_thread_in_table, rdi >= THREADS, DISPATCH_BY_KERNEL))
    STEP(51, COMPUTE(r12, rdi, DCB_OF(rdi)))
    STEP(52, LOAD(rax = NEXT.core_tag))
    STEP_ON(53, any_up_to(rax, CORE_TAG),
            LOAD_SCB(CHECK(dispatch_is_granted, rax != CORE_TAG, DISPATCH_BY_KERNEL)))
    STEP(54, LOAD(rax = NEXT.page_table))
    STEP(55, LOAD(CHECK(dispatch_keeps_page_table, rax != DCB.page_table, DISPATCH_BY_KERNEL)))
    STEP(56, LOAD(r13 = NEXT.ip))
    STEP_ON(57, any_ip(r13), CHECK(dispatch_finds_context, r13 == 0, DISPATCH_BY_KERNEL))
    STEP(58, LOAD(r14 = NEXT.sp))
    STEP(59, STORE(DCB.sp = rsp))
    STEP_ON(60, any_ip(rsi), STORE(DCB.ip = rsi))
    STEP(61, STORE_SCB(scb.thread = rdi))
    STEP(DISPATCH_COMMITTED, STORE(NEXT.ip = 0))
    /* Whether an answer follows is the scheduler's choice. */
    STEP(DISPATCH_COMMITTED, STORE(NEXT.ip = 0; pc = ANSWER_GATE))
    STEP(DISPATCH_STAYS, LOAD_SCB(rax = scb.rights))
    LEAVE_SYSTEM_DOMAIN(dispatch_leaves_system_domain, 64)
    STEP(DISPATCH_LEFT, rsp = r14)
    STEP(67, pc = OUTSIDE)

    STEP(ANSWER_GATE, rbx = r12)
    STEP(69, LOAD(rbp = DCB.top))
    STEP(70, LOAD(CHECK(answer_follows_gate_call, rbp <= DCB.floor, DISPATCH_STAYS)))
    STEP(71, COMPUTE(rbp, rbp, (rbp -> rbp - 1 : BELOW_FRAMES)))
    STEP(72, LOAD(rax = (rbp == BELOW_FRAMES -> 0 : FRAME(0).component)))
    STEP(73, COMPUTE(r10, rax, ID(rax)))
    STEP(74, LOAD(CHECK(answer_finds_caller_alive, rax != records[r10].identity, DISPATCH_STAYS)))
    STEP(75, LOAD(r12 = FRAME(0).sp))
    STEP(76, LOAD(rax = records[r10].rights))
    STEP(77, STORE(DCB.top = rbp))
    STEP(ANSWER_COMMITTED, STORE_SCB(scb.rights = rax))
    LEAVE_SYSTEM_DOMAIN(answer_leaves_system_domain, 79)
    STEP(ANSWER_LEFT, rsp = r12)
    STEP(82, pc = OUTSIDE)

    STEP_ON(DISPATCH_BY_KERNEL, any_thread(rdi); any_ip(rsi), pc = OUTSIDE; trap = SYS_DISPATCH)
    fi
}
