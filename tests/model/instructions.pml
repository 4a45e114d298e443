/*
 * The notation for gate code, and the two macros of gates/gates.asm.
 *
 * A jumper's registers start as ANY, and take every value when an instruction first looks at them.
 * An access to the system domain without its key faults. A jumper could aim that access at its own
 * memory instead, but would be where a jump to the next step puts it anyway.
 */

#define STEP(address, effect) :: d_step { pc == address -> pc++; effect }
#define STEP_ON(address, reveal, effect) :: pc == address -> reveal; d_step { pc++; effect }

#define NEEDING(right, effect) if :: pkru & right -> effect :: else -> trap = FAULT fi
#define LOAD(effect) NEEDING(READ_SYSTEM, effect)
#define STORE(effect) NEEDING(WRITE_SYSTEM, effect)
#define LOAD_SCB(effect) NEEDING(READ_PUBLIC, effect)
#define STORE_SCB(effect) NEEDING(WRITE_PUBLIC, effect)
#define COMPUTE(to, from, value) to = (from == ANY -> ANY : value)

/* A comparison and its jump. One step, since the kernel never resumes a gate between them. */
#define CHECK(name, jumps, target) pc = (KEPT(name) && (jumps) -> target : pc)

/* The product in `imul reg, thread, dcb_size` has 32 bits, so a large id aliases a small one. */
#define DCB_OF(thread) ((thread) % THREADS)
#define DCB dcbs[rbx]
#define FRAME(index) DCB.frames[rbp + index]
#define RECORD records[r14]

inline any_up_to(register, high)
{
    if
    :: register == ANY -> choose(register, 0, high)
    :: else
    fi
}

#define any_slot(register) any_up_to(register, GATE_SLOTS)
#define any_thread(register) any_up_to(register, 2 * THREADS - 1)
#define any_ip(register) any_up_to(register, 1)

inline any_identity(register)
{
    if
    :: register == ANY -> register = IDENTITY(SCHEDULER, 1)
    :: register == ANY -> register = IDENTITY(SERVER, 1)
    :: else
    fi
}

/* Each component's rights, all of them, and the system's with each of its accesses taken away. */
inline any_rights(register)
{
    if
    :: register == ANY ->
        if
        :: register = RIGHTS_OF(SCHEDULER)
        :: register = RIGHTS_OF(SERVER)
        :: register = RIGHTS_OF(LEFT)
        :: register = ALL_RIGHTS
        :: register = SYSTEM_RIGHTS
        :: register = SYSTEM_RIGHTS - WRITE_PUBLIC
        :: register = SYSTEM_RIGHTS - WRITE_PUBLIC - READ_PUBLIC
        :: register = SYSTEM_RIGHTS - WRITE_SYSTEM
        :: register = SYSTEM_RIGHTS - WRITE_SYSTEM - READ_SYSTEM
        fi
    :: else
    fi
}

/* Four steps. */
#define ENTER_SYSTEM_DOMAIN(enters, knows_its_thread, address) \
    STEP(address, LOAD_SCB(rbx = DCB_OF(scb.thread); rax = SYSTEM_RIGHTS)) \
    STEP_ON(address + 1, any_rights(rax), pkru = rax) \
    STEP_ON(address + 2, any_rights(rax), CHECK(enters, rax != SYSTEM_RIGHTS, BREACH)) \
    STEP_ON(address + 3, any_up_to(rbx, THREADS - 1), \
            LOAD_SCB(CHECK(knows_its_thread, rbx != DCB_OF(scb.thread), BREACH)))

/* Two steps. */
#define LEAVE_SYSTEM_DOMAIN(name, address) \
    STEP_ON(address, any_rights(rax), pkru = rax) \
    STEP_ON(address + 1, any_rights(rax), LOAD_SCB(CHECK(name, rax != scb.rights, BREACH)))
