/*
 * One core that runs the gates and the kernel, and components that are all hostile. The constructor
 * acts in between, or step by step on a second core.
 * -DSCENARIO names the bounds (scenarios.pml), and -DWITHOUT one safeguard to take out.
 */

mtype = {
    nothing,
    /* The gates' checks. */
    call_enters_system_domain, call_knows_its_thread, call_has_room, call_slot_in_table,
    call_is_granted, call_leaves_system_domain,
    return_enters_system_domain, return_knows_its_thread, return_answers_gate_call,
    return_finds_caller_alive, return_leaves_system_domain,
    dispatch_enters_system_domain, dispatch_knows_its_thread, dispatch_by_scheduler,
    dispatch_thread_in_table, dispatch_is_granted, dispatch_keeps_page_table,
    dispatch_finds_context, dispatch_leaves_system_domain,
    answer_follows_gate_call, answer_finds_caller_alive, answer_leaves_system_domain,
    /* The kernel's part. */
    reading_thread, reading_top, restart, roll_forward, clearing_ip,
    fresh_call_checks, fresh_return_checks, fresh_dispatch_checks, fresh_answer_checks,
    recomputing_pkru, recomputing_scb_rights, loading_page_table, publishing_floor,
    publishing_page_table, new_generation, clearing_record, clearing_gate_entry,
    clearing_core_tag, checking_reach,
    /* Upcalls. */
    marking_first_frame, restoring_first_frame, awaiting_depth_0, making_begun_call,
    marking_after_call, finishing_return, finishing_answer, taking_callers_stack,
    clearing_after_gate, replacing_rcx_and_r11, refusing_faults_in_gates,
    /* Between cores. */
    settling_on_delete, settling_on_replace, settling_for_stopped_server, settling_for_thread,
    settling_on_stop, settling_on_destroy, asking_on_fault,
    clearing_before_settling, endpoint_function_first, endpoint_type_last, gate_function_first,
    record_stops_last, asking_before_looking, waiting_for_answer,
    settling_on_waking, waking_before_settling, syncing_on_waking
};

#include "mutation.pml"
#include "scenarios.pml"
#include "state.pml"
#include "oracle.pml"
#include "reductions.pml"
#include "instructions.pml"
#include "callgate.pml"
#include "dispatch.pml"
#include "invocation.pml"
#include "thread.pml"
#include "upcall.pml"
#include "sync.pml"
#include "constructor.pml"
#if CORES == 2
#include "kernel_steps.pml"
#include "second_core.pml"
#endif

/* Whatever a component does in its own code comes down to one of these. */
inline component_acts()
{
    if
    :: choose(pc, CALLGATE, BREACH); oracle_sees_jump()
    :: trap = SYS_CALL; any_slot(r10); oracle_sees_request()
    :: trap = SYS_RETURN; oracle_sees_request()
    :: trap = SYS_DISPATCH; any_thread(rdi); any_ip(rsi); oracle_sees_request()
    :: trap = FAULT; oracle_sees_request()
#if UPCALLS
    :: trap = HANDLED_FAULT; oracle_sees_request()
    :: trap = SYS_INTERRUPT
#endif
#if CORES == 2
    :: trap = SYS_IDLE
    :: trap = SYS_OTHER
#else
    :: constructor_acts(); trap = SYS_OTHER
#endif
    fi
}

active proctype machine()
{
    d_step { CHOOSE_MUTANT; boot() };
    do
    :: atomic {
        if
        :: pc == OUTSIDE -> component_acts()
        :: pc >= CALLGATE && pc < DISPATCH_GATE -> callgate_step()
        :: pc >= DISPATCH_GATE && pc < BREACH -> dispatch_step()
        :: pc == BREACH -> trap = FAULT
        :: !IN_KERNEL -> trap = INTERRUPT
        :: !IN_KERNEL -> trap = INTERRUPT_WHILE_BUSY
#if CORES == 2
        :: IN_KERNEL -> kernel_step()
        :: second_core_step()
#endif
        fi;
        d_step {
            if
            :: trap -> kernel()
            :: else -> oracle_judges_change()
            fi;
            /* Booting again adds no state, as an end state for each way to halt would. */
            if
            :: halted -> boot()
            :: else -> oracle_judges_running_code(); forget_dead_values()
            fi;
            i = 0; j = 0; chosen = 0; has_crossed = 0; has_cleared_all = 0
        }
    }
    od
}
