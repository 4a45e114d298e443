/* What a server hears of a client's end, and what it keeps. */
#include "director.h"
#include "kernel/abi/fault.h"

static void a_server_hears_once_of_each_end(void)
{
    control_delegate(cast.store, cast.grandchild);
    long crashed = TELL(cast.mortal, STORE_WHO);
    long destroyed = TELL(cast.phoenix, STORE_WHO);
    long exited = TELL(cast.grandchild, STORE_WHO);

    /* The first notice is held up, so that the others queue behind it. */
    TELL(cast.store, STORE_STALL_NEWS);
    crash(cast.mortal);
    control_destroy(cast.phoenix);
    EXPECT(TELL(cast.grandchild, EXIT, 0), ==, JANUS_SERVER_DIED);
    EXPECT(lingers(cast.phoenix), ==, true);
    TELL(cast.store, STORE_RELEASE);
    EXPECT(await_gone(cast.mortal), ==, STATUS_FAULT);
    EXPECT(await_gone(cast.phoenix), ==, 0);
    EXPECT(await_gone(cast.grandchild), ==, 0);
    EXPECT(TELL(cast.store, STORE_COUNT_NEWS, crashed), ==, 1);
    EXPECT(TELL(cast.store, STORE_COUNT_NEWS, destroyed), ==, 1);
    EXPECT(TELL(cast.store, STORE_COUNT_NEWS, exited), ==, 1);
    EXPECT(TELL(cast.store, STORE_COUNT_NEWS, store_who()), ==, 0);
}

static void a_server_hears_early_of_a_client_whose_call_lingers(void)
{
    long client = TELL(cast.mortal, STORE_WHO);

    send_into_store(cast.mortal, ON_MAIN | STORE_AWAIT_NEWS);
    crash(cast.mortal);
    await_gone(cast.mortal);
    EXPECT(TELL(cast.store, STORE_COUNT_NEWS, client), ==, 2);
    EXPECT(TELL(cast.store, STORE_COUNT_UNLOCKS), ==, 1);
}

static void regions_stay_until_the_server_lets_go(void)
{
    long region = TELL(cast.mortal, SHARE, 4096);
    long address = TELL(cast.mortal, STORE_KEEP, region);

    TELL(cast.store, STORE_STALL_NEWS);
    crash(cast.mortal);
    EXPECT(lingers(cast.mortal), ==, true);
    EXPECT(TELL(cast.store, STORE_READ, address), ==, STAIN);
    TELL(cast.store, STORE_RELEASE);
    await_gone(cast.mortal);
    EXPECT(TELL(cast.store, STORE_KEPT_WORD), ==, STAIN);
    EXPECT(TELL(cast.store, STORE_DESCRIBE, region), ==, -ENOENT);
    EXPECT(TELL(cast.store, STORE_READ, address), ==, JANUS_SERVER_DIED);
}

static void a_dead_server_holds_up_no_client(void)
{
    TELL(cast.store, STORE_STALL_NEWS);
    crash(cast.mortal);
    TELL(cast.store, STORE_AWAIT_ENTRY);
    TELL(cast.store, STORE_CRASH);
    await_gone(cast.mortal);
}

static void libc_in_a_server_outlives_its_callers(void)
{
    for (int round = 1; round <= 10; round++) {
        for (int visit = 1; visit <= 2; visit++) {
            TELL(cast.mortal, ON_MAIN | STORE_USE_LIBC);
            EXPECT(TELL(cast.mortal, JOIN), ==, visit);
        }
        TELL(cast.mortal, ON_PTHREAD | STORE_USE_LIBC);
        TELL(cast.mortal, ON_MAIN | STORE_USE_LIBC);
        destroy(cast.mortal);
        EXPECT(TELL(cast.store, STORE_USE_LIBC), ==, round);
        create(cast.mortal);
    }
}

void run_departures(void)
{
    RUN(a_server_hears_once_of_each_end);
    RUN(a_server_hears_early_of_a_client_whose_call_lingers);
    RUN(regions_stay_until_the_server_lets_go);
    RUN(a_dead_server_holds_up_no_client);
    RUN(libc_in_a_server_outlives_its_callers);
}
