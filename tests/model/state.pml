/* The machine's state: the CPU, the system domain (gates/state.h) and the kernel's own. */

/* A value that a component chose and that nothing has looked at yet. */
#define ANY 255

#define GENERATIONS 2
#define IDENTITY(id, generation) ((generation) * 8 + (id))
#define ID(identity) ((identity) % 8)

/* PKRU, as what it allows. Key 0 is PUBLIC and key 1 is SYSTEM; components' keys follow. */
#define READ_PUBLIC 1
#define WRITE_PUBLIC 2
#define READ_SYSTEM 4
#define WRITE_SYSTEM 8
#define SYSTEM_RIGHTS 15
#define ALL_RIGHTS 127
#define RIGHTS_OF(id) (READ_PUBLIC | 8 << KEY_OF(id))

/* The gates only copy stack pointers, so one token stands for whatever a frame's owner had. */
#define OWN_SP(thread, depth) (1 + (thread) * 8 + (depth))
#define FIRST_STACK(id) (32 + (id) * 8)

/* The instruction pointer: OUTSIDE is anywhere but in the gates' page. */
#define OUTSIDE 0
#define CALLGATE 1
#define CALL_COMMITTED 18
#define CALL_LEFT 21
#define RETURN_GATE 23
#define RETURN_COMMITTED 36
#define RETURN_LEFT 39
#define CALL_BY_KERNEL 41
#define RETURN_BY_KERNEL 42
#define DISPATCH_GATE 43
#define DISPATCH_COMMITTED 62
#define DISPATCH_STAYS 63
#define DISPATCH_LEFT 66
#define ANSWER_GATE 68
#define ANSWER_COMMITTED 78
#define ANSWER_LEFT 81
#define DISPATCH_BY_KERNEL 83
#define BREACH 84
/* With two cores, these paths of the kernel take several steps. */
#define KERNEL_CALL 85
#define KERNEL_IDLE 91
#define KERNEL_EXIT 95
#define IN_KERNEL (pc > BREACH)
#define HAS_BEGUN_CALL (pc == CALLGATE || pc == CALL_BY_KERNEL)

byte pc, pkru, cr3;
byte rax, rbx, rbp, rsi, rdi, rsp, r10, r12, r13, r14, r15;

/* Why the kernel is running, or 0. */
#define INTERRUPT 1
#define INTERRUPT_WHILE_BUSY 2
#define FAULT 3
#define SYS_CALL 4
#define SYS_RETURN 5
#define SYS_DISPATCH 6
#define SYS_IDLE 7
#define SYS_OTHER 8
#define SYS_INTERRUPT 9
#define HANDLED_FAULT 10
byte trap;
bit halted;

/* One spare frame, so that a call past the limit reaches the oracle. */
#define FRAME_COUNT (MAX_CALL_DEPTH + 2)
#define CORE_TAG 1

typedef Scb { byte rights; byte thread };
typedef Record { byte identity; byte rights };
typedef Frame { byte component; byte sp };
typedef Dcb {
    byte top; byte floor; byte ip; byte sp; byte page_table; byte core_tag;
    Frame frames[FRAME_COUNT]
};

Scb scb;
Record records[IDS];
Dcb dcbs[THREADS];
/* End to end as in memory: a slot past one table lies in the next. */
byte gate_tables[SLOT(IDS, 1)];

#define LIVE 0
#define PREEMPTED 1
#define ENDED 2

typedef KernelFrame { byte sp; byte page_table; byte floor };
typedef Context { byte pc, pkru, rax, rbx, rbp, rsi, rdi, rsp, r10, r12, r13, r14 };
typedef Thread {
    byte state; byte page_table; byte floor; bit has_capability;
    bit is_interrupted; byte home;
    KernelFrame calls_in[FRAME_COUNT];
    Context context
};
typedef Core { byte thread; byte depth; byte component };

Core core;
/* Zero, but in the mutants that let an interrupted gate go on with the rights that it had. */
byte gate_pkru;
Thread threads[THREADS];
byte identities[IDS];
byte generations[IDS];
byte endpoints[SLOT(IDS, 0)];

/*
 * What a second core changes. Only CONTESTED_SLOT has a type and functions of its own, and each
 * instance of a server has one function, whose number is its identity.
 */
typedef Shared {
    bit must_settle, is_idle, is_interrupted;
    bit holds_endpoint; byte endpoint_function, gate_function;
    byte server_object; /* components[SERVER], named by its identity */
    /* The second core's progress, and its locals. */
    byte next_store, settling, copied; bit with_gate, was_in_use
};
Shared shared;
#define SET_FLAG 1
#define INTERRUPT_UNLESS_IDLE 2
#define AWAIT_ANSWER 3
#define IN_SLOT(slot, contested, otherwise) ((slot) == CONTESTED_SLOT -> contested : otherwise)

/* Scratch, zero between steps. */
byte i, j, chosen;
/* The kernel has cleared the registers of a return: all but rcx and r11, or those too. */
bit has_crossed, has_cleared_all;

inline choose(variable, low, high)
{
    variable = low;
    do
    :: variable < high -> variable++
    :: break
    od;
    skip /* a break may not lead into a d_step */
}
