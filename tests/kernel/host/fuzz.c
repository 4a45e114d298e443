/*
 * fuzz SEED CALLS: random system calls, interrupts and faults, starting from every kind of
 * capability. Prints "NUMBER SUCCESSES FAILURES" for each system call.
 */
#include <string.h>

#include "arguments.h"
#include "flat_world.h"
#include "kernel/abi/fault.h"
#include "ledger.h"
#include "other_core.h"
#include "upcall_audit.h"

enum {
    CALLS_PER_WORLD = 1500,
    CALLS_PER_AUDIT = 64, /* each costs a pass over all of RAM */
};

static uint64_t dice;
static uint64_t calls;
static uint64_t fault_handler;
static uint64_t outcomes[SYS_END][2];

/* What the trusted parts have done that ends a real system too. */
static bool may_halt;
static bool may_fault;
static bool scheduler_lost_its_place;

/* kernel/abi/syscall.h trusts the holder not to destroy what is still referred to. */
static bool breaks_trust(uint64_t number, uint64_t slot)
{
    if (slot >= core.component->table->size)
        return false;
    const struct capability *capability = held(slot);

    if (number == SYS_CAPABILITY_TABLE_DESTROY && capability->type == CAPABILITY_TABLE)
        return !capability->table->owner && ledger_has_copy(capability);
    if (number == SYS_COMPONENT_DESTROY && capability->type == CAPABILITY_COMPONENT)
        return !capability->component->live_identity && ledger_has_copy(capability);
    if (number == SYS_THREAD_DESTROY && capability->type == CAPABILITY_THREAD)
        return capability->thread->state == THREAD_ENDED && !capability->thread->dcb->core_tag &&
               ledger_has_copy(capability);
    return false;
}

/* Those that soon end a world come seldom, and so does staying away from the root's riches. */
static uint64_t choose_number(void)
{
    for (;;) {
        uint64_t number = SYS_FIRST + below(&dice, SYS_END - SYS_FIRST + 1);
        bool is_drastic = number == SYS_ABORT || number == SYS_CORE_HALT ||
                          number == SYS_COMPONENT_STOP || (number == SYS_RETURN && !core.depth);

        if (component_is_flat(core.component) && below(&dice, 16))
            return SYS_FLAT_ADD_ROOT + below(&dice, SYS_FLAT_LOOK + 1 - SYS_FLAT_ADD_ROOT);
        if (core.depth && below(&dice, 8) == 0)
            return SYS_RETURN;
        if (core.events && below(&dice, 8) == 0)
            return ONE_OF(&dice, SYS_DISPATCH, SYS_CALL, SYS_THREAD_INTERRUPT);
        if (!is_drastic || below(&dice, 16) == 0)
            return number == SYS_END ? ONE_OF(&dice, SYS_END, SYS_FIRST - 1, ~roll(&dice)) : number;
    }
}

/* As its program would, so that a page that is wrongly taken for blank shows. */
static void write_to_page(const uint64_t arguments[6])
{
    const uint64_t root = flat_root(flat_of(core.component->page_table), arguments[0]);
    const uint64_t page = paging_find_ram(root, arguments[1], PAGE_PRESENT | PAGE_WRITABLE);

    if (page)
        memset(physical_to_kernel(page), 0x5a, PAGE_BYTES);
}

static bool call_succeeds(uint64_t number, const uint64_t arguments[6])
{
    const struct core before = core;

    may_halt = number == SYS_CORE_HALT;
    may_fault = number == SYS_ABORT || number == SYS_RETURN;
    if (number == SYS_UPCALL_RESUME)
        upcall_audit_resume(&dice);
    if (number == SYS_THREAD_INTERRUPT)
        upcall_audit_interruption(arguments[0]);
    if (number == SYS_DISPATCH && core.thread == core.scheduler_thread)
        scheduler_lost_its_place = !arguments[1] || arguments[1] >= key_base(KEY_COUNT);

    long result = world_call(number, arguments);
    if (number == SYS_FLAT_FILL && result > 0 && core.thread == before.thread)
        write_to_page(arguments);
    if (number == SYS_CORE_SET_FAULT_HANDLER && result == 0)
        fault_handler = held(arguments[1])->endpoint.server;
    if (number == SYS_THREAD_INTERRUPT)
        return result != KERNEL_BAD_CAPABILITY;
    if (number == SYS_UPCALL_RESUME)
        return result != KERNEL_NOT_MAPPED;
    if (number == SYS_CALL)
        return core.depth > before.depth;
    if (number == SYS_RETURN)
        return core.counters[COUNTER_FAULTS] == before.counters[COUNTER_FAULTS];
    if (number == SYS_DISPATCH)
        return core.thread != before.thread || registers.rdi == 0;
    return number == SYS_ABORT || core.thread != before.thread || result >= 0;
}

static void step(void)
{
    uint64_t number = choose_number();
    uint64_t arguments[6];

    /* First as its program, then as its library OS. */
    if (component_is_flat(core.component)) {
        flat_check_reflection(&dice, ONE_OF(&dice, IN_PROGRAM, GATES_ADDRESS, FLAT_END), number);
        registers.rip = key_base(core.component->key) + 2;
    }
    choose_arguments(&dice, number, arguments);
    if (breaks_trust(number, arguments[0]))
        return;
    bool is_audited = ++calls % CALLS_PER_AUDIT == 0;
    if (is_audited)
        world_remember();

    upcall_audit_before();
    bool succeeded = call_succeeds(number, arguments);
    if (number < SYS_END)
        outcomes[number][!succeeded]++;
    /* A bad return is a fault, and a dispatch may end the thread that it reaches. */
    if (is_audited && !succeeded && number != SYS_RETURN && number != SYS_DISPATCH)
        CHECK(world_is_unchanged());
    if (is_audited)
        ledger_check();

    upcall_audit_after(&dice);
    if (core.component->upcall_entry && below(&dice, 64) == 0) {
        may_fault = true;
        upcall_audit_before();
        world_fault(ONE_OF(&dice, FAULT_DIVIDE, FAULT_BREAKPOINT, FAULT_PROTECTION), 0);
        upcall_audit_after(&dice);
    }

    if (core.events && below(&dice, 4) == 0)
        core.events->pending = 0;
    upcall_audit_before();
    if (below(&dice, 16) == 0)
        world_interrupt(below(&dice, VECTOR_COUNT - VECTOR_FIRST_LINE) % (LINE_COUNT + 2));
    world_deliver(&core);
    upcall_audit_after(&dice);
    world_deliver(&other_core);
    CHECK(other_core.is_idle || (other_core.component->live_identity && !other_core.must_settle));
    CHECK(core.component->live_identity && hardware.rights == core.component->rights);
    CHECK(registers.rip < key_base(KEY_COUNT) && registers.cs == USER_CODE);
}

static void check_ending(void)
{
    if (!hardware.panic) {
        CHECK(may_halt);
        outcomes[SYS_CORE_HALT][0]++;
    } else if (strcmp(hardware.panic, "the constructor has faulted") == 0) {
        const struct component *handler = component_alive(fault_handler);

        /* An interruption that cannot be delivered is a fault too. */
        CHECK(may_fault || core.component->upcall_entry);
        CHECK(!handler || handler == core.component);
    } else if (strcmp(hardware.panic, "the boot thread has ended") == 0) {
        CHECK(!core.scheduler &&
              (core.thread->is_dismissed || !component_alive(threads[BOOT_THREAD_ID]->home)));
    } else {
        CHECK(strcmp(hardware.panic, "the scheduler's thread cannot run") == 0);
        CHECK(scheduler_lost_its_place || core.scheduler_thread->is_dismissed ||
              !component_alive(core.scheduler_thread->home));
    }
}

static void run_world(void)
{
    world_start(below(&dice, 4));
    scheduler_lost_its_place = false;
    upcall_audit_start(&dice);
    if (below(&dice, 2)) {
        other_core_start();
        /* Out of reach, so that its scheduler goes on. */
        for (uint64_t slot = OTHER_SCHEDULER_TABLE; slot <= OTHER_THREAD; slot++)
            CHECK(CALL(SYS_CAPABILITY_DELETE, ROOT_TABLE, slot) == 0);
    }
    if (below(&dice, 2)) {
        CHECK(CALL(SYS_CORE_SET_SCHEDULER, CORE, ROOT_THREAD, EVENTS) == 0);
        CHECK(CALL(SYS_CAPABILITY_COPY, THREAD, ROOT_TABLE, THREAD_SLOTS + THREAD_ID) == 0);
        /* Chance alone seldom takes all the steps that end a thread. */
        if (below(&dice, 4) == 0) {
            CHECK(CALL(SYS_COMPONENT_STOP, CLIENT) == 0);
            CALL(SYS_DISPATCH, THREAD_ID, key_base(CONSTRUCTOR_KEY));
            CHECK(CALL(SYS_CAPABILITY_DELETE, ROOT_TABLE, THREAD_SLOTS + THREAD_ID) == 0);
        }
    }
    if (below(&dice, 2)) {
        flat_start();
        if (core.events)
            flat_dispatch(&core, ROOT_TABLE);
        else
            flat_enter();
    }
    if (setjmp(on_halt)) {
        check_ending();
    } else {
        for (int i = 0; i < CALLS_PER_WORLD; i++)
            step();
    }
    ledger_check();
}

int main(int count, char **words)
{
    CHECK(count == 3);
    dice = strtoull(words[1], NULL, 0);
    while (calls < strtoull(words[2], NULL, 0))
        run_world();
    CHECK(upcalls_seen[0] && upcalls_seen[1]);
    for (int number = SYS_FIRST; number < SYS_END; number++)
        printf("%d %lu %lu\n", number, outcomes[number][0], outcomes[number][1]);
    return 0;
}
