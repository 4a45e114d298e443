/* on_fault = "restart". Times are the guest's, which counts instructions. */
#include <stdio.h>
#include <stdlib.h>

#include "director.h"

/* Returns the time until it was ready again. */
static uint64_t crash_phoenix(void)
{
    crash(cast.phoenix);
    uint64_t start = janus_now();

    await_ready(cast.phoenix);
    return janus_now() - start;
}

static void a_restart_starts_afresh(void)
{
    long before = TELL(cast.phoenix, STORE_WHO);
    long secret = TELL(cast.phoenix, SECRET_ADDRESS);

    EXPECT(TELL(cast.phoenix, COUNT_CALLS), ==, 1);
    TELL(cast.phoenix, WRITE, secret);
    crash_phoenix();
    EXPECT(TELL(cast.phoenix, COUNT_CALLS), ==, 1);
    EXPECT(TELL(cast.phoenix, READ, secret), ==, STAIN);
    EXPECT(TELL(cast.phoenix, STORE_WHO), >, 0);
    EXPECT(TELL(cast.phoenix, STORE_WHO), !=, before);
    EXPECT(TELL(cast.store, STORE_COUNT_NEWS, before), ==, 1);
}

/* The report of this fault takes several turns. */
static void a_component_is_not_ready_during_its_report(void)
{
    TELL(cast.phoenix, ON_PTHREAD | CRASH_AFTER_YIELD, CRASH_recurse);
    while (TELL(cast.phoenix, COUNT_CALLS) > 0)
        continue;
    await_ready(cast.phoenix);
    EXPECT(TELL(cast.phoenix, COUNT_CALLS), ==, 1);
}

static void restarts_back_off(void)
{
    for (int fault = 0; fault < 12; fault++) {
        long pause = fault < 10 ? MILLISECOND << fault : SECOND;
        long waited = crash_phoenix();

        EXPECT(waited, >=, pause - MILLISECOND / 2);
        EXPECT(waited, <, pause + 20 * MILLISECOND);
    }
    sleep_for(9ULL * SECOND);
    EXPECT(crash_phoenix(), >, SECOND / 2);
    sleep_for(10ULL * SECOND);
    EXPECT(crash_phoenix(), <, 20 * MILLISECOND);
}

static void exit_restarts_nothing(void)
{
    EXPECT(TELL(cast.phoenix, EXIT, 3), ==, JANUS_SERVER_DIED);
    EXPECT(await_gone(cast.phoenix), ==, 3);
    EXPECT(TELL(cast.heir, EXIT, 256), ==, JANUS_SERVER_DIED);
    EXPECT(await_gone(cast.heir), ==, 1);
}

static void destroying_cancels_a_restart(void)
{
    for (int fault = 0; fault < 6; fault++)
        crash_phoenix();
    TELL(cast.phoenix, CRASH, CRASH_read_null);
    sleep_for(10 * MILLISECOND);
    destroy(cast.phoenix);
    sleep_for(2ULL * SECOND);
    EXPECT(TELL(cast.phoenix, COUNT_CALLS), ==, JANUS_SERVER_DIED);
}

static void clients_keep_their_regions_over_a_new_server(void)
{
    long region = TELL(cast.mortal, SHARE, 4096);

    TELL(cast.store, STORE_CRASH);
    await_gone(cast.store);
    create(cast.store);
    EXPECT(TELL(cast.mortal, STORE_TOUCH, region, 0, 4096), ==, 2 * (uint8_t)STAIN);
}

static long spins_in_a_while(void)
{
    long before = TELL(cast.mortal, SPINS_SO_FAR);

    sleep_for(40 * MILLISECOND);
    return TELL(cast.mortal, SPINS_SO_FAR) - before;
}

/* The looper outranks the spinner, and its first pauses are the shortest. */
static void a_crash_loop_starves_nobody(void)
{
    TELL(cast.mortal, ON_MAIN | SPIN);
    long alone = spins_in_a_while();

    EXPECT(control_create(janus_find("looper")), ==, 0);
    long beside_loop = spins_in_a_while();
    printf("spins: %ld alone, %ld beside the loop\n", alone, beside_loop);
    EXPECT(beside_loop, >, alone / 2);
    EXPECT(control_await_ready(janus_find("looper"), 0), ==, -ETIMEDOUT);
}

static void use_some_of_everything(void)
{
    EXPECT(TELL(cast.phoenix, STORE_KEEP, TELL(cast.phoenix, SHARE, 8192)), >, 0);
    EXPECT(TELL(cast.phoenix, MAKE_THREADS, 1), ==, 1);
    EXPECT(TELL(cast.phoenix, STORE_USE_LIBC), >, 0);
    send_into_store(cast.phoenix, ON_PTHREAD | STORE_SLEEP);
}

static void crashes_and_restarts_leak_nothing(void)
{
    long rounds = strtol(getenv("rounds"), NULL, 10);
    uint64_t memory = free_memory();

    use_some_of_everything();
    long pool = TELL(cast.phoenix, STAIN_POOL);
    for (long round = 0; round < rounds; round++) {
        TELL(cast.phoenix, (round % 2 ? ON_MAIN : 0) | CRASH, CRASH_read_null);
        EXPECT(TELL(cast.phoenix, JOIN), ==, JANUS_SERVER_DIED);
        await_ready(cast.phoenix);
        use_some_of_everything();
    }
    EXPECT(pool, >, 0);
    EXPECT(TELL(cast.phoenix, STAIN_POOL), ==, pool);
    EXPECT(free_memory(), ==, memory);
}

void run_restarts(void)
{
    RUN(a_restart_starts_afresh);
    RUN(a_component_is_not_ready_during_its_report);
    RUN(restarts_back_off);
    RUN(exit_restarts_nothing);
    RUN(destroying_cancels_a_restart);
    RUN(clients_keep_their_regions_over_a_new_server);
    RUN(a_crash_loop_starves_nobody);
    RUN(crashes_and_restarts_leak_nothing);
}
