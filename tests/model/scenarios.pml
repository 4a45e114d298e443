/*
 * The system, and each scenario's bounds on it. SCHEDULER and SERVER share the parent space.
 * LEFT and RIGHT are siblings split from it: one key, two page tables.
 */

#define SCHEDULER 1
#define SERVER 2
#define LEFT 3
#define RIGHT 4
#define IDS 5

#define PARENT_TABLE 0
#define TABLE_OF(id) ((id) < LEFT -> PARENT_TABLE : (id) - SERVER)
#define KEY_OF(id) ((id) == RIGHT -> LEFT : (id))

/* Thread 0 is the scheduler's own. Threads 1 and 2 start in the siblings. */
#define HOME_OF(thread) ((thread) == 0 -> SCHEDULER : (thread) + SERVER)

#define GATE_SLOTS 2
#define SLOT(id, slot) ((id) * GATE_SLOTS + (slot))
#define BIT(n) (1 << (n))
#define HAS(set, n) (((set) >> (n)) & 1)

/*
 * WIRING             the call capabilities, as wire(client, slot, server)
 * REVOCABLE_SLOTS    those that are revoked and granted again, any number of times
 * REVOCABLE_THREADS  the same for the scheduler's thread capabilities
 * MORTAL             components that may stop and, once, be created again. A fault in another
 *                    one is judged like any fault, and then halts the system.
 * OPERATIONS         with two cores, what the second one does. Only SERVER can be mortal then.
 */
#define calls 1
#define reuse 2
#define dispatch 3
#define deep_calls 4
#define together 5
#define upcall_calls 6
#define upcall_answers 7
#define cores_calls 8
#define cores_returns 9
#define cores_dispatch 10

/* Whether components take upcalls, and the thread that the scheduler may interrupt. */
#define UPCALLS (SCENARIO == upcall_calls || SCENARIO == upcall_answers)
#define INTERRUPTED 1

#define CORES (1 + (SCENARIO >= cores_calls))
#define CONTESTED_SLOT SLOT(SCHEDULER, 0)
#define ON_SLOT 1
#define ON_SERVER 2
#define ON_THREAD 4

#if SCENARIO == calls
#define THREADS 2
#define MAX_CALL_DEPTH 2
#define WIRING wire(SCHEDULER, 0, SERVER); wire(SERVER, 0, SCHEDULER); wire(SERVER, 1, RIGHT); \
               wire(LEFT, 0, SERVER); wire(LEFT, 1, RIGHT); wire(RIGHT, 0, SERVER)
#define REVOCABLE_SLOTS BIT(SLOT(LEFT, 0))
#define REVOCABLE_THREADS 0
#define MORTAL 0

#elif SCENARIO == reuse
#define THREADS 2
#define MAX_CALL_DEPTH 2
#define WIRING wire(SERVER, 0, SCHEDULER); wire(LEFT, 0, SERVER)
#define REVOCABLE_SLOTS 0
#define REVOCABLE_THREADS 0
#define MORTAL (BIT(SERVER) | BIT(LEFT))

#elif SCENARIO == dispatch
#define THREADS 3
#define MAX_CALL_DEPTH 1
#define WIRING wire(SCHEDULER, 0, SERVER); wire(LEFT, 0, SCHEDULER); wire(RIGHT, 0, SCHEDULER)
#define REVOCABLE_SLOTS 0
#define REVOCABLE_THREADS BIT(1)
#define MORTAL 0

#elif SCENARIO == deep_calls
#define THREADS 2
#define MAX_CALL_DEPTH 3
#define WIRING wire(SCHEDULER, 0, SERVER); wire(SERVER, 0, SCHEDULER); wire(SERVER, 1, RIGHT); \
               wire(LEFT, 0, SERVER); wire(RIGHT, 0, SERVER)
#define REVOCABLE_SLOTS 0
#define REVOCABLE_THREADS 0
#define MORTAL BIT(RIGHT)

#elif SCENARIO == together
#define THREADS 2
#define MAX_CALL_DEPTH 2
#define WIRING wire(SCHEDULER, 0, LEFT); wire(LEFT, 0, SCHEDULER)
#define REVOCABLE_SLOTS BIT(SLOT(LEFT, 0))
#define REVOCABLE_THREADS BIT(1)
#define MORTAL BIT(LEFT)

#elif SCENARIO == upcall_calls
#define THREADS 2
#define MAX_CALL_DEPTH 1
#define WIRING wire(LEFT, 0, SERVER); wire(LEFT, 1, RIGHT)
#define REVOCABLE_SLOTS 0
#define REVOCABLE_THREADS 0
#define MORTAL (BIT(SERVER) | BIT(LEFT))

#elif SCENARIO == upcall_answers
#define THREADS 2
#define MAX_CALL_DEPTH 2
#define WIRING wire(SCHEDULER, 0, LEFT); wire(LEFT, 0, SCHEDULER)
#define REVOCABLE_SLOTS 0
#define REVOCABLE_THREADS 0
#define MORTAL 0

#elif SCENARIO == cores_calls
#define THREADS 1
#define MAX_CALL_DEPTH 1
#define WIRING wire(SCHEDULER, 0, SERVER)
#define MORTAL BIT(SERVER)
#define OPERATIONS (ON_SLOT | ON_SERVER)

#elif SCENARIO == cores_returns
#define THREADS 1
#define MAX_CALL_DEPTH 2
#define WIRING wire(SCHEDULER, 0, SERVER); wire(SERVER, 0, SCHEDULER)
#define MORTAL BIT(SERVER)
#define OPERATIONS ON_SERVER

#elif SCENARIO == cores_dispatch
#define THREADS 2
#define MAX_CALL_DEPTH 1
#define WIRING wire(LEFT, 0, SCHEDULER)
#define MORTAL 0
#define OPERATIONS ON_THREAD

#else
#error "SCENARIO names no scenario"
#endif
