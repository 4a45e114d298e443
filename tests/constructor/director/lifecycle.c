/* Creating and destroying components, and who may. */
#include "director.h"
#include "gates/state.h"
#include "kernel/abi/fault.h"
#include "kernel/abi/syscall.h"

static void control_needs_the_grant(void)
{
    TELL(cast.phoenix, ON_MAIN | THREAD_ID);
    long thread = TELL(cast.phoenix, JOIN);

    EXPECT(TELL(cast.mortal, COUNT_DENIED, cast.phoenix, thread), ==, 7);
    EXPECT(TELL(cast.phoenix, COUNT_CALLS), ==, 1);
}

static void other_rights_need_a_grant_too(void)
{
    EXPECT(TELL(cast.phoenix, KERNEL_CALLS), ==, KERNEL_BAD_CAPABILITY);
    EXPECT(TELL(cast.mortal, READ, RECORDS_ADDRESS), ==, JANUS_SERVER_DIED);
}

static void control_refuses_other_ids(void)
{
    const uint32_t ids[] = {0, janus_find("constructor"), janus_find("sched"),
                            janus_find("giant") + 1, UINT32_MAX};
    uint8_t status = 0;

    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++) {
        EXPECT(control_create(ids[i]), ==, -ESRCH);
        EXPECT(control_destroy(ids[i]), ==, -ESRCH);
        EXPECT(control_await_ready(ids[i], 0), ==, -ESRCH);
        EXPECT(control_await_gone(ids[i], 0, &status), ==, -ESRCH);
        EXPECT(control_delegate(ids[i], cast.mortal), ==, -ESRCH);
        EXPECT(control_delegate(cast.store, ids[i]), ==, -ESRCH);
        EXPECT(control_revoke(ids[i], cast.mortal), ==, -ESRCH);
        EXPECT(control_revoke(cast.store, ids[i]), ==, -ESRCH);
    }
    EXPECT(janus_find("stor"), ==, -ESRCH);
    EXPECT(janus_find("stores"), ==, -ESRCH);
    EXPECT(janus_find("a name that has more than 32 characters"), ==, -ESRCH);
}

static void busy_components_can_be_destroyed(void)
{
    const uint32_t orders[] = {SPIN, SLEEP, JOIN, CHATTER, STORE_SLEEP};

    destroy(cast.mortal);
    uint64_t memory = free_memory();
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++) {
        create(cast.mortal);
        EXPECT(control_create(cast.mortal), ==, -EEXIST);
        EXPECT(free_memory(), <, memory);
        TELL(cast.mortal, ON_MAIN | orders[i], 3600ULL * SECOND);
        TELL(cast.mortal, ON_PTHREAD | orders[i], 3600ULL * SECOND);
        sleep_for(MILLISECOND);
        EXPECT(control_destroy(cast.mortal), ==, 0);
        EXPECT(TELL(cast.mortal, COUNT_CALLS), ==, JANUS_SERVER_DIED);
        EXPECT(await_gone(cast.mortal), ==, 0);
        EXPECT(free_memory(), ==, memory);
    }
    EXPECT(control_destroy(cast.mortal), ==, 0);
    EXPECT(free_memory(), ==, memory);
}

/* Pools come back in other orders than they were taken in, some before their first instruction. */
static void any_order_of_creation_keeps_memory_whole(void)
{
    const uint32_t ids[] = {cast.store, cast.mortal, cast.phoenix, cast.heir, janus_find("rogue")};

    for (int step = 0; step < 100; step++) {
        uint32_t id = ids[random_below(sizeof ids / sizeof *ids)];
        long status = control_create(id);

        if (status < 0)
            EXPECT(status, ==, -EEXIST);
        if (status < 0 || random_below(4) == 0)
            destroy(id);
    }
}

static void creation_without_room_fails_cleanly(void)
{
    uint64_t memory = free_memory();

    for (int attempt = 0; attempt < 2; attempt++) {
        EXPECT(control_create(janus_find("giant")), ==, -ENOMEM);
        EXPECT(control_create(janus_find("no-room-for-tables")), ==, -ENOMEM);
        EXPECT(control_create(janus_find("no-room-for-stacks")), ==, 0);
        EXPECT(await_gone(janus_find("no-room-for-stacks")), ==, 1);
        EXPECT(free_memory(), ==, memory);
    }
}

static void a_fault_in_init_keeps_clients_from_starting(void)
{
    EXPECT(control_create(janus_find("stillborn")), ==, 0);
    EXPECT(control_create(janus_find("orphan")), ==, 0);
    EXPECT(control_await_ready(janus_find("orphan"), JANUS_FOREVER), ==, -ECHILD);
    EXPECT(control_await_ready(janus_find("stillborn"), JANUS_FOREVER), ==, -ECHILD);
    EXPECT(await_gone(janus_find("stillborn")), ==, STATUS_FAULT);
    EXPECT(await_gone(janus_find("orphan")), ==, 1);
}

/* Each order returns the stains that it found, or -EILSEQ, and leaves its own. */
static void expect_no_stains(uint32_t puppet)
{
    for (uint32_t place = ON_MAIN; place <= ON_PTHREAD; place += ON_MAIN) {
        TELL(puppet, place | STAIN_STACK);
        EXPECT(TELL(puppet, JOIN), ==, 0);
        TELL(puppet, place | STORE_STAIN_STACK);
        EXPECT(TELL(puppet, JOIN), ==, 0);
    }
    EXPECT(TELL(puppet, STAIN_STACK), ==, 0);
    EXPECT(TELL(puppet, STAIN_STACK), >, 0);
    EXPECT(TELL(puppet, SHARE, 65536), >, 0);
    EXPECT(TELL(puppet, STAIN_POOL), >, 0);
}

static void reused_pages_show_nothing(void)
{
    expect_no_stains(cast.phoenix);
    TELL(cast.phoenix, CRASH, CRASH_read_null);
    await_ready(cast.phoenix);
    expect_no_stains(cast.phoenix);
    /* The two swap pools. */
    destroy(cast.mortal);
    destroy(cast.phoenix);
    create(cast.phoenix);
    create(cast.mortal);
    expect_no_stains(cast.mortal);
}

/* The grandchild was the last to be loaded, and now gets another pool. */
static void a_program_is_loaded_into_its_new_pool(void)
{
    destroy(cast.grandchild);
    destroy(cast.heir);
    create(cast.grandchild);
    EXPECT(TELL(cast.grandchild, READ, TELL(cast.grandchild, SECRET_ADDRESS)), ==, STAIN);
}

void run_lifecycle(void)
{
    RUN(control_needs_the_grant);
    RUN(other_rights_need_a_grant_too);
    RUN(control_refuses_other_ids);
    RUN(busy_components_can_be_destroyed);
    RUN(any_order_of_creation_keeps_memory_whole);
    RUN(creation_without_room_fails_cleanly);
    RUN(a_fault_in_init_keeps_clients_from_starting);
    RUN(reused_pages_show_nothing);
    RUN(a_program_is_loaded_into_its_new_pool);
}
