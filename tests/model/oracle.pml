/*
 * What is legal, kept apart from the machine. No gate or kernel code decides by this state, or
 * reports a call, return or switch: the oracle compares the stacks with its own after each step.
 * It numbers the instances of a component itself, and takes only ids from the machine.
 */

/* The rules. */
bit rights_match_top_frame = 1, top_frame_is_alive = 1, key_opens_own_memory = 1;
bit call_is_legal = 1, return_is_legal = 1, switch_is_legal = 1, stacks_are_intact = 1;
bit resumes_on_own_stack = 1, kernel_acts_for_top_frame = 1, fault_is_deserved = 1;
bit no_thread_is_abandoned = 1;
bit function_is_the_servers = 1, no_freed_object_is_read = 1;
bit interrupt_is_on_its_way = 1;
bit upcall_is_outside_gates = 1, upcall_shows_own_registers = 1, interruption_is_owed = 1;
bit interruption_is_not_lost = 1;

/* A thread's progress. One request pays for one call, return or switch, or for an answer. */
#define IN_OWN_CODE 0
#define ASKED_PROPERLY 1
#define ASKED_AT_OWN_RISK 2
#define CALLED 3
#define RESUMED 4
#define YIELDED 5
#define DISPATCHED 6 /* by the gate, which may go on to return for the scheduler */

typedef TrueThread {
    byte depth; byte progress; bit may_be_dispatched;
    bit is_owed; /* an interruption */
    byte instance[FRAME_COUNT];
    byte by_kernel /* a set of depths */
};

TrueThread truth[THREADS];
byte true_thread;
byte living[IDS], births[IDS], granted[SLOT(IDS, 0)];

/*
 * What a second core gives counts from the start of its system call, and what it takes counts until
 * the return. In between, this is what is being taken. A fault's victim is dying until a stop.
 */
typedef Leaving { byte grant; bit server };
Leaving leaving;
byte unfreed_server;

#define ME truth[true_thread]
#define TOP ME.instance[ME.depth]
#define IS_ALIVE(instance) (living[ID(instance)] == (instance))
#define MAY_BE_DEAD(instance) (!IS_ALIVE(instance) || leaving.server && ID(instance) == SERVER)
#define HAS_ASKED (ME.progress == ASKED_PROPERLY || ME.progress == ASKED_AT_OWN_RISK)
#define TOP_CAME_BY_GATE (ME.depth > 0 && !HAS(ME.by_kernel, ME.depth))
#define TOP_HOLDS(instance) \
    (granted[SLOT(ID(TOP), 0)] == (instance) || granted[SLOT(ID(TOP), 1)] == (instance) || \
     SLOT(ID(TOP), 0) == CONTESTED_SLOT && leaving.grant == (instance))

inline oracle_sees_request()
{
    ME.progress = ASKED_AT_OWN_RISK
}

inline oracle_sees_jump()
{
    ME.progress = (pc == CALLGATE || pc == RETURN_GATE && TOP_CAME_BY_GATE ||
                   pc == DISPATCH_GATE && (!UPCALLS || ID(TOP) == SCHEDULER)
                   -> ASKED_PROPERLY : ASKED_AT_OWN_RISK)
}

inline oracle_sees_service(served)
{
    REQUIRE(kernel_acts_for_top_frame,
            (served -> served == ID(TOP) && IS_ALIVE(TOP) : MAY_BE_DEAD(TOP)))
}

/* A fault stops the top frame's component, which must be the one that took the risk. */
inline oracle_sees_fault()
{
    REQUIRE(fault_is_deserved, ME.progress == ASKED_AT_OWN_RISK);
    living[ID(TOP)] = 0
}

inline oracle_sees_upcall()
{
    REQUIRE(upcall_is_outside_gates, pc == OUTSIDE);
    oracle_sees_service(core.component)
}

inline oracle_sees_interruption(which)
{
    truth[which].is_owed = true
}

/* From a return's commit until the caller runs, the registers are the server's. */
inline oracle_sees_interruption_arrive(are_cleared)
{
    oracle_sees_upcall();
    REQUIRE(interruption_is_owed, ME.is_owed && ME.depth == 0);
    REQUIRE(upcall_shows_own_registers,
            are_cleared || ME.progress != RESUMED && ME.progress != DISPATCHED);
    ME.is_owed = false
}

inline judge_switch(next)
{
    if
    :: next == 0 && trap && (trap == INTERRUPT || ME.depth == 0 && MAY_BE_DEAD(TOP))
    :: else ->
        REQUIRE(switch_is_legal,
                HAS_ASKED && ID(TOP) == SCHEDULER && next < THREADS &&
                truth[next].may_be_dispatched && (trap || truth[next].progress == YIELDED));
        ME.progress = YIELDED
    fi;
    true_thread = next;
    ME.progress = (ME.progress == YIELDED -> (trap -> RESUMED : DISPATCHED) : ME.progress)
}

inline judge_call(server)
{
    REQUIRE(call_is_legal, HAS_ASKED && ME.depth < MAX_CALL_DEPTH && server < IDS &&
                           IS_ALIVE(TOP) && living[server] && TOP_HOLDS(living[server]));
    REQUIRE(function_is_the_servers, CORES == 1 || r15 == living[server]);
    i = living[server];
    ME.depth++;
    TOP = i;
    ME.by_kernel = ME.by_kernel | (trap -> BIT(ME.depth) : 0);
    ME.progress = CALLED
}

/* A call returns by the path that it came, unless one side is dead or an interruption waits. */
inline judge_return()
{
    REQUIRE(return_is_legal,
            (trap -> MAY_BE_DEAD(TOP) ||
                     HAS_ASKED && (!TOP_CAME_BY_GATE || MAY_BE_DEAD(ME.instance[ME.depth - 1]) ||
                                   ME.is_owed && ME.depth == 1)
                   : (HAS_ASKED || ME.progress == DISPATCHED) && TOP_CAME_BY_GATE));
    TOP = 0;
    ME.by_kernel = ME.by_kernel & ~BIT(ME.depth);
    ME.depth--;
    ME.progress = RESUMED
}

inline oracle_judges_change()
{
    if
    :: scb.thread != true_thread -> judge_switch(scb.thread)
    :: scb.thread == true_thread && dcbs[true_thread].top == ME.depth + 1 ->
        judge_call(ID(dcbs[true_thread].frames[ME.depth + 1].component))
    :: scb.thread == true_thread && dcbs[true_thread].top == ME.depth - 1 -> judge_return()
    :: else
    fi;
    for (i : 0 .. THREADS - 1) {
        REQUIRE(stacks_are_intact, dcbs[i].top == truth[i].depth);
        for (j : 0 .. truth[i].depth) {
            REQUIRE(stacks_are_intact, ID(dcbs[i].frames[j].component) == ID(truth[i].instance[j]))
        }
    }
}

inline oracle_judges_settling()
{
    /* Or else the second core waits for ever, or a faulted component runs on. */
    REQUIRE(interrupt_is_on_its_way,
            IN_KERNEL || shared.is_interrupted ||
            !(shared.settling == AWAIT_ANSWER && shared.must_settle) &&
            !(pc == OUTSIDE && !shared.next_store && MAY_BE_DEAD(TOP)))
}

inline oracle_judges_running_code()
{
    if
    :: pc == OUTSIDE ->
        REQUIRE(top_frame_is_alive, IS_ALIVE(TOP));
        REQUIRE(interruption_is_not_lost, ME.depth > 0 || !ME.is_owed);
        REQUIRE(rights_match_top_frame, pkru == RIGHTS_OF(ID(TOP)));
        REQUIRE(key_opens_own_memory,
                TABLE_OF(ID(TOP)) == PARENT_TABLE || TABLE_OF(ID(TOP)) == cr3);
        REQUIRE(resumes_on_own_stack,
                (ME.progress != CALLED || rsp == FIRST_STACK(ID(TOP)) + true_thread) &&
                (ME.progress != RESUMED && ME.progress != DISPATCHED ||
                 rsp == OWN_SP(true_thread, ME.depth)));
        ME.progress = IN_OWN_CODE
    :: else
    fi;
#if CORES == 2
    oracle_judges_settling()
#endif
}
