/*
 * One core that runs the gates and the kernel, and components that are all hostile.
 * -DSCENARIO names the bounds (scenarios.pml), and -DWITHOUT one safeguard to take out.
 */

mtype = {
    nothing,
    /* The gates' checks. */
    call_enters_system_domain, call_has_room, call_slot_in_table, call_is_granted,
    call_leaves_system_domain,
    return_enters_system_domain, return_answers_gate_call, return_finds_caller_alive,
    return_leaves_system_domain,
    dispatch_enters_system_domain, dispatch_by_scheduler, dispatch_thread_in_table,
    dispatch_is_granted, dispatch_keeps_page_table, dispatch_finds_context,
    dispatch_leaves_system_domain,
    /* The kernel's part. */
    reading_thread, reading_top, restart, roll_forward, clearing_ip,
    fresh_call_checks, fresh_return_checks, fresh_dispatch_checks,
    recomputing_pkru, recomputing_scb_rights, loading_page_table, publishing_floor,
    publishing_page_table, new_generation, clearing_record, clearing_gate_entry,
    clearing_core_tag, checking_reach
};

#ifndef WITHOUT
#define WITHOUT nothing
#endif
#define KEPT(safeguard) (WITHOUT != safeguard)

#include "scenarios.pml"
#include "state.pml"
#include "oracle.pml"
#include "reductions.pml"
#include "instructions.pml"
#include "callgate.pml"
#include "dispatch.pml"
#include "invocation.pml"
#include "thread.pml"
#include "sync.pml"
#include "constructor.pml"

/* Whatever a component does in its own code comes down to one of these. */
inline component_acts()
{
    if
    :: choose(pc, CALLGATE, BREACH); oracle_sees_jump()
    :: trap = SYS_CALL; any_slot(r10); oracle_sees_request()
    :: trap = SYS_RETURN; oracle_sees_request()
    :: trap = SYS_DISPATCH; any_thread(rdi); any_ip(rsi); oracle_sees_request()
    :: trap = FAULT; oracle_sees_request()
    :: constructor_acts(); trap = SYS_OTHER
    fi
}

active proctype machine()
{
    d_step { boot() };
    do
    :: atomic {
        if
        :: pc == OUTSIDE -> component_acts()
        :: pc >= CALLGATE && pc < DISPATCH_GATE -> callgate_step()
        :: pc >= DISPATCH_GATE && pc < BREACH -> dispatch_step()
        :: pc == BREACH -> trap = FAULT
        :: trap = INTERRUPT
        :: trap = INTERRUPT_WHILE_BUSY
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
            i = 0; j = 0; chosen = 0
        }
    }
    od
}
