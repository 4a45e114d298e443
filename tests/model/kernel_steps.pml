/*
 * The kernel's paths that take no lock while a second core changes what they read: invocation_call
 * and core_idle, one step for each shared access. No interrupt comes in between.
 */

#define CALLED_SLOT SLOT(core.component, r10)
#define LEAVE_KERNEL(reason) pc = KERNEL_EXIT; trap = reason
#define REFUSE_IF(condition) if :: condition -> LEAVE_KERNEL(SYS_CALL) :: else fi
#define READ_OBJECT \
    REQUIRE(no_freed_object_is_read, ID(rbx) != SERVER || rbx == unfreed_server)
#define WAKE_OR_SETTLE(wakes) \
    if :: wakes -> shared.is_idle = false \
       :: !(wakes) && KEPT(settling_on_waking) -> core_settle() \
       :: else fi

/* The server's identity is in rax, its object in rbx, and the function in r15. */
inline kernel_step()
{
    if
    STEP(KERNEL_CALL, REFUSE_IF(r10 >= GATE_SLOTS ||
                                !IN_SLOT(CALLED_SLOT, shared.holds_endpoint,
                                         endpoints[CALLED_SLOT])))
    STEP(86, rax = endpoints[CALLED_SLOT])
    STEP(87, rbx = (ID(rax) == SERVER -> shared.server_object : rax); REFUSE_IF(!rbx))
    STEP(88, READ_OBJECT; REFUSE_IF(identities[ID(rbx)] != rax || core.depth >= MAX_CALL_DEPTH))
    STEP(89, r15 = IN_SLOT(CALLED_SLOT, shared.endpoint_function, rax))
    STEP(90, READ_OBJECT; enter_server(rbx); LEAVE_KERNEL(SYS_CALL))

    STEP(KERNEL_IDLE, shared.is_idle = true)
    /* An interrupt that ends the halt is taken in the kernel, and settles nothing itself. */
    STEP(92, shared.is_interrupted = false; WAKE_OR_SETTLE(KEPT(waking_before_settling)))
    STEP(93, WAKE_OR_SETTLE(!KEPT(waking_before_settling)))
    STEP(94, if :: KEPT(syncing_on_waking) -> sync_component() :: else fi; LEAVE_KERNEL(SYS_IDLE))
    fi
}
