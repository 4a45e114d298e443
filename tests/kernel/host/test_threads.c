#include "directed.h"

static long dispatch(uint64_t thread, uint64_t resume_at)
{
    CALL(SYS_DISPATCH, thread, resume_at);
    return (long)registers.rdi;
}

static void refuse_dispatch(long status, uint64_t thread)
{
    world_remember();
    CHECK(dispatch(thread, CLIENT_BASE) == status && world_is_unchanged());
}

/* The root becomes the scheduler, and holds its own thread, THREAD and a second one of its own. */
static void become_scheduler(void)
{
    DONE(SYS_CORE_SET_SCHEDULER, CORE, ROOT_THREAD, EVENTS);
    DONE(SYS_THREAD_CREATE, MEMORY, NEW, FREE_ID, ROOT, key_base(CONSTRUCTOR_KEY));
    DONE(SYS_CAPABILITY_COPY, ROOT_THREAD, ROOT_TABLE, THREAD_SLOTS + BOOT_THREAD_ID);
    DONE(SYS_CAPABILITY_COPY, THREAD, ROOT_TABLE, THREAD_SLOTS + THREAD_ID);
    DONE(SYS_CAPABILITY_COPY, NEW, ROOT_TABLE, THREAD_SLOTS + FREE_ID);
}

static void create_needs_a_free_id_a_user_address_and_a_core(void)
{
    make_small_memory(0);
    REFUSED(OUT_OF_MEMORY, SYS_THREAD_CREATE, SMALL, NEW, FREE_ID, CLIENT, CLIENT_BASE);
    REFUSED(BAD_CAPABILITY, SYS_THREAD_CREATE, MEMORY, NEW, FREE_ID, SPACE, CLIENT_BASE);
    REFUSED(BAD_ARGUMENT, SYS_THREAD_CREATE, MEMORY, NEW, 0, CLIENT, CLIENT_BASE);
    REFUSED(BAD_ARGUMENT, SYS_THREAD_CREATE, MEMORY, NEW, ids.threads, CLIENT, CLIENT_BASE);
    REFUSED(BAD_ARGUMENT, SYS_THREAD_CREATE, MEMORY, NEW, FREE_ID, CLIENT, NON_CANONICAL);
    REFUSED(BAD_ARGUMENT, SYS_THREAD_CREATE, MEMORY, NEW, FREE_ID, CLIENT, IMAGE_MAP);
    REFUSED(BAD_ARGUMENT, SYS_THREAD_CREATE, MEMORY, NEW, FREE_ID, CLIENT, CLIENT_BASE, 2);
    REFUSED(BAD_ARGUMENT, SYS_THREAD_CREATE, MEMORY, NEW, FREE_ID, CLIENT, CLIENT_BASE, FAR);
    REFUSED(IN_USE, SYS_THREAD_CREATE, MEMORY, NEW, THREAD_ID, CLIENT, CLIENT_BASE);
    DONE(SYS_THREAD_CREATE, MEMORY, NEW, ids.threads - 1, CLIENT, CLIENT_BASE);
}

static void only_the_scheduler_dispatches_and_only_what_it_holds(void)
{
    DONE(SYS_CAPABILITY_COPY, THREAD, ROOT_TABLE, THREAD_SLOTS + THREAD_ID);
    refuse_dispatch(KERNEL_BAD_CAPABILITY, THREAD_ID);
    DONE(SYS_CORE_SET_SCHEDULER, CORE, ROOT_THREAD, EVENTS);
    refuse_dispatch(KERNEL_BAD_CAPABILITY, FREE_ID);
    refuse_dispatch(KERNEL_BAD_CAPABILITY, (uint64_t)THREAD - THREAD_SLOTS);
}

static void a_scheduler_cannot_dispatch_another_cores_thread(void)
{
    become_scheduler();
    DONE(SYS_THREAD_CREATE, MEMORY, NEW_TOO, OTHER_THREAD_ID, CLIENT, CLIENT_BASE, 1);
    DONE(SYS_CAPABILITY_COPY, NEW_TOO, ROOT_TABLE, THREAD_SLOTS + OTHER_THREAD_ID);
    CHECK(dcbs[OTHER_THREAD_ID].core_tag == 0);
    refuse_dispatch(KERNEL_BAD_CAPABILITY, OTHER_THREAD_ID);

    /* Nor if it schedules that core too. The gate goes by the tag. */
    DONE(SYS_THREAD_CREATE, MEMORY, EMPTY, OTHER_SCHEDULER_THREAD_ID, ROOT, CLIENT_BASE, 1);
    DONE(SYS_CORE_SET_SCHEDULER, CORE, EMPTY, EVENTS);
    DONE(SYS_CAPABILITY_COPY, NEW_TOO, ROOT_TABLE, THREAD_SLOTS + OTHER_THREAD_ID, COPY_REPLACE);
    CHECK(dcbs[OTHER_THREAD_ID].core_tag == other_core.scb->core_tag);
    refuse_dispatch(KERNEL_BAD_CAPABILITY, OTHER_THREAD_ID);
}

static void events_come_before_a_preempted_thread_only(void)
{
    become_scheduler();
    refuse_dispatch(0, BOOT_THREAD_ID);
    world_interrupt(LINE_TIMER);
    refuse_dispatch(DISPATCH_EVENTS_FIRST, FREE_ID);
    core.events->pending = 0;
    dispatch(FREE_ID, CLIENT_BASE);
    CHECK(core.scb->thread == FREE_ID && !core.events->busy);

    core.events->busy = 1;
    world_interrupt(LINE_TIMER);
    CHECK(dispatch(BOOT_THREAD_ID, SERVER_BASE) == 0 && registers.rip == CLIENT_BASE);
    CHECK(core.scb->thread == BOOT_THREAD_ID && core.events->busy);
}

static void a_preempted_thread_gets_its_own_registers(void)
{
    DONE(SYS_THREAD_CREATE, MEMORY, NEW_TOO, FREE_ID + 1, CLIENT, CLIENT_BASE + 8);
    become_scheduler();
    DONE(SYS_CAPABILITY_COPY, NEW_TOO, ROOT_TABLE, THREAD_SLOTS + FREE_ID + 1);
    threads[FREE_ID + 1]->context.registers.rdi = FUNCTION;
    dispatch(FREE_ID + 1, SERVER_BASE);
    CHECK(registers.rdi == FUNCTION && registers.rip == CLIENT_BASE + 8 && registers.rsi == 0);
}

static void a_thread_resumes_only_at_a_user_address(void)
{
    const uint64_t addresses[] = {0, NON_CANONICAL, IMAGE_MAP};

    for (size_t i = 0; i < COUNT(addresses); i++) {
        world_start(true);
        become_scheduler();
        dispatch(FREE_ID, addresses[i]);
        refuse_dispatch(KERNEL_BAD_ARGUMENT, BOOT_THREAD_ID);
    }
}

static void a_thread_is_destroyed_once_it_has_ended_and_is_let_go(void)
{
    REFUSED(BAD_CAPABILITY, SYS_THREAD_DESTROY, CLIENT);
    REFUSED(IN_USE, SYS_THREAD_DESTROY, THREAD);
    become_scheduler();
    DONE(SYS_COMPONENT_STOP, CLIENT);
    dispatch(THREAD_ID, CLIENT_BASE);
    CHECK(core.scb->thread == BOOT_THREAD_ID && core.events->pending == 1 << LINE_THREAD_ENDED);

    /* A scheduler with the system key could write this. */
    dcbs[THREAD_ID].ip = CLIENT_BASE;
    refuse_dispatch(KERNEL_BAD_ARGUMENT, THREAD_ID);
    REFUSED(IN_USE, SYS_THREAD_DESTROY, THREAD);
    DONE(SYS_CAPABILITY_DELETE, ROOT_TABLE, THREAD_SLOTS + THREAD_ID);
    DONE(SYS_THREAD_DESTROY, THREAD);
    DONE(SYS_THREAD_CREATE, MEMORY, THREAD, THREAD_ID, SERVER, SERVER_BASE);
    CHECK(dcbs[THREAD_ID].ip == 0);
}

static void calls_for_looks_at_the_top_frame_only_if_asked(void)
{
    const uint64_t root = components[CONSTRUCTOR_ID]->identity;
    const uint64_t server = components[SERVER_ID]->identity;

    REFUSED(BAD_CAPABILITY, SYS_THREAD_CALLS_FOR, ROOT, root);
    CHECK(CALL(SYS_THREAD_CALLS_FOR, ROOT_THREAD, root) == false);
    DONE(SYS_CAPABILITY_COPY, ROOT_THREAD, SERVER_TABLE, 0);
    CALL(SYS_CALL, 0, 0, 0, ENDPOINT);
    CHECK(CALL(SYS_THREAD_CALLS_FOR, 0, root) == true);
    CHECK(CALL(SYS_THREAD_CALLS_FOR, 0, server) == false);
    CHECK(CALL(SYS_THREAD_CALLS_FOR, 0, server, true) == true);
    CALL(SYS_RETURN, 0);

    /* A corrupt top must not lead it into the next thread's frames. */
    dcbs[THREAD_ID].top = UINT32_MAX;
    dcbs[THREAD_ID + 1].frames[0].component = server;
    CHECK(CALL(SYS_THREAD_CALLS_FOR, THREAD, server) == false);
}

void test_threads(void)
{
    TEST(create_needs_a_free_id_a_user_address_and_a_core);
    TEST(only_the_scheduler_dispatches_and_only_what_it_holds);
    TEST(a_scheduler_cannot_dispatch_another_cores_thread);
    TEST(events_come_before_a_preempted_thread_only);
    TEST(a_preempted_thread_gets_its_own_registers);
    TEST(a_thread_resumes_only_at_a_user_address);
    TEST(a_thread_is_destroyed_once_it_has_ended_and_is_let_go);
    TEST(calls_for_looks_at_the_top_frame_only_if_asked);
}
