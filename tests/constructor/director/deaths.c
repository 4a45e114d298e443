/* What a component's end means for its callers and its servers. */
#include <pthread.h>

#include "director.h"
#include "kernel/abi/fault.h"

static void callers_inside_a_dead_server_are_told(void)
{
    for (uint32_t wait = STORE_HOLD_LOCK; wait <= STORE_SLEEP; wait++) {
        send_into_store(cast.mortal, ON_MAIN | wait);
        TELL(cast.phoenix, ON_PTHREAD | wait); /* waits for the lock */
        sleep_for(MILLISECOND);
        EXPECT(TELL(cast.store, STORE_CRASH), ==, JANUS_SERVER_DIED);
        EXPECT(TELL(cast.mortal, JOIN), ==, JANUS_SERVER_DIED);
        EXPECT(TELL(cast.phoenix, JOIN), ==, JANUS_SERVER_DIED);
        EXPECT(await_gone(cast.store), ==, STATUS_FAULT);
        EXPECT(TELL(cast.mortal, STORE_WHO), ==, JANUS_SERVER_DIED);
        create(cast.store);
    }
}

static void a_callers_next_wait_is_not_interrupted(void)
{
    crash(cast.mortal);
    EXPECT(sleep_for(MILLISECOND), ==, 0);
    TELL(cast.phoenix, ON_MAIN | STORE_CRASH);
    EXPECT(TELL(cast.phoenix, JOIN), ==, JANUS_SERVER_DIED);
    EXPECT(TELL(cast.heir, SLEEP, MILLISECOND), ==, 0);
}

static void expect_lock_is_kept(uint32_t wait, long unlocks)
{
    send_into_store(cast.mortal, ON_PTHREAD | wait);
    crash(cast.mortal);
    sleep_for(MILLISECOND);
    EXPECT(TELL(cast.store, STORE_COUNT_UNLOCKS), ==, -EBUSY);
    EXPECT(control_create(cast.mortal), ==, -EEXIST);
    TELL(cast.store, STORE_RELEASE);
    await_gone(cast.mortal);
    EXPECT(TELL(cast.store, STORE_COUNT_UNLOCKS), ==, unlocks);
    create(cast.mortal);
}

static void a_server_keeps_its_lock_when_a_client_dies(void)
{
    expect_lock_is_kept(STORE_HOLD_LOCK, 1);
    expect_lock_is_kept(STORE_SPIN, 2);
}

static void a_sleep_for_a_dead_client_ends(void)
{
    long client = TELL(cast.mortal, STORE_WHO);

    send_into_store(cast.mortal, ON_MAIN | STORE_SLEEP);
    crash(cast.mortal);
    await_gone(cast.mortal);
    EXPECT(TELL(cast.store, STORE_COUNT_UNLOCKS), ==, 1);
    EXPECT(TELL(cast.store, STORE_COUNT_NEWS, client), >=, 1);
}

static void a_call_through_a_dead_component_comes_back(void)
{
    TELL(cast.mortal, ON_PTHREAD | CRASH_AFTER_YIELD, CRASH_read_null);
    EXPECT(TELL(cast.mortal, STORE_SLEEP), ==, JANUS_SERVER_DIED);
    EXPECT(TELL(cast.store, STORE_COUNT_UNLOCKS), >=, 0);
    EXPECT(sleep_for(MILLISECOND), ==, 0);
}

static void *visit(void *status)
{
    *(long *)status = TELL(cast.mortal, STORE_HOLD_LOCK);
    return NULL;
}

static void a_component_stays_while_a_visitor_works_for_it(void)
{
    static long status;
    pthread_t visitor;

    EXPECT(pthread_create(&visitor, NULL, visit, &status), ==, 0);
    TELL(cast.store, STORE_AWAIT_ENTRY);
    crash(cast.mortal);
    EXPECT(lingers(cast.mortal), ==, true);
    TELL(cast.store, STORE_RELEASE);
    pthread_join(visitor, NULL);
    EXPECT(status, ==, JANUS_SERVER_DIED);
    await_gone(cast.mortal);
}

void run_deaths(void)
{
    RUN(callers_inside_a_dead_server_are_told);
    RUN(a_callers_next_wait_is_not_interrupted);
    RUN(a_server_keeps_its_lock_when_a_client_dies);
    RUN(a_sleep_for_a_dead_client_ends);
    RUN(a_call_through_a_dead_component_comes_back);
    RUN(a_component_stays_while_a_visitor_works_for_it);
}
