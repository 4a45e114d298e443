/* Taking the scheduler's capability to a thread, and giving it back. */
#include <interfaces/sched.h>
#include <interfaces/system.h>

#include "director.h"
#include <janus/self.h>

uint32_t main_thread_of(uint32_t puppet)
{
    TELL(puppet, ON_MAIN | THREAD_ID);
    return TELL(puppet, JOIN);
}

static bool spins(uint32_t puppet)
{
    long before = TELL(puppet, SPINS_SO_FAR);

    sleep_for(MILLISECOND);
    return TELL(puppet, SPINS_SO_FAR) != before;
}

static void a_revoked_thread_does_not_run(void)
{
    uint32_t thread = main_thread_of(cast.mortal);

    TELL(cast.mortal, ON_MAIN | SPIN);
    TELL(cast.phoenix, ON_MAIN | SPIN);
    for (int round = 0; round < 2; round++) {
        EXPECT(control_revoke_thread(thread), ==, 0);
        EXPECT(spins(cast.mortal), ==, false);
        EXPECT(spins(cast.phoenix), ==, true);
        EXPECT(control_delegate_thread(thread), ==, 0);
        EXPECT(spins(cast.mortal), ==, true);
    }
}

/* It gave up the CPU itself, so the dispatch gate could resume it without the kernel. */
static void a_revoked_thread_keeps_its_wake_and_its_lock(void)
{
    uint32_t thread = main_thread_of(cast.mortal);

    send_into_store(cast.mortal, ON_MAIN | STORE_HOLD_LOCK);
    sleep_for(MILLISECOND);
    EXPECT(control_revoke_thread(thread), ==, 0);
    TELL(cast.store, STORE_RELEASE);
    sleep_for(MILLISECOND);
    EXPECT(TELL(cast.store, STORE_COUNT_UNLOCKS), ==, -EBUSY);
    EXPECT(control_delegate_thread(thread), ==, 0);
    EXPECT(TELL(cast.mortal, JOIN), ==, 0);
}

static void a_revoked_thread_goes_with_its_component(void)
{
    uint32_t thread = main_thread_of(cast.mortal);

    TELL(cast.mortal, ON_MAIN | SPIN);
    control_revoke_thread(thread);
    EXPECT(spins(cast.mortal), ==, false);
    destroy(cast.mortal);
    EXPECT(control_delegate_thread(thread), ==, -ESRCH);
}

/* The grandchild's spinning is less urgent than the mortal, but more than the mortal's thread. */
static void a_lowered_thread_does_not_hold_up_its_components_reclaim(void)
{
    TELL(cast.mortal, ON_MAIN | TAKE_PRIORITY, SCHED_LOWEST_PRIORITY);
    EXPECT(TELL(cast.mortal, JOIN), ==, 0);
    TELL(cast.grandchild, ON_MAIN | SPIN);
    EXPECT(control_destroy(cast.mortal), ==, 0);
    bool has_lingered = lingers(cast.mortal);

    destroy(cast.grandchild);
    EXPECT(has_lingered, ==, false);
}

/* The grandchild has a lower priority, so each wake preempts it, often with the console's lock. */
static void a_revoked_thread_holds_no_lock_of_the_constructors(void)
{
    uint32_t thread = main_thread_of(cast.grandchild);

    TELL(cast.grandchild, ON_MAIN | CHATTER);
    for (int round = 0; round < 100; round++) {
        sleep_for(20 * MICROSECOND + 37 * round);
        EXPECT(control_revoke_thread(thread), ==, 0);
        EXPECT(system_write(0, 0, 0, 0), ==, 0);
        EXPECT(control_delegate_thread(thread), ==, 0);
    }
}

static void a_starved_thread_holds_no_lock_of_the_constructors(void)
{
    uint32_t spinner = main_thread_of(cast.mortal);

    TELL(cast.grandchild, ON_MAIN | CHATTER);
    TELL(cast.mortal, ON_MAIN | SPIN);
    for (int round = 0; round < 20; round++) {
        control_revoke_thread(spinner);
        sleep_for(20 * MICROSECOND + 37 * round);
        control_delegate_thread(spinner);
        EXPECT(system_write(0, 0, 0, 0), ==, 0);
        /* It keeps none of the priority that it was lent. */
        EXPECT(spins(cast.grandchild), ==, false);
    }
    EXPECT(TELL(cast.grandchild, SPINS_SO_FAR), >, 0);
}

static void some_threads_cannot_be_revoked(void)
{
    uint32_t unmade = main_thread_of(cast.mortal) + 1;
    const uint32_t others[] = {0,
                               BOOT_THREAD_ID,
                               BOOT_THREAD_ID + 1,
                               unmade,
                               janus_self.ids.threads - 1,
                               janus_self.ids.threads,
                               -1U};

    EXPECT(control_revoke_thread(janus_thread()), ==, -EDEADLK);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        EXPECT(control_revoke_thread(others[i]), ==, -ESRCH);
        EXPECT(control_delegate_thread(others[i]), ==, -ESRCH);
    }
}

void run_threads(void)
{
    RUN(a_revoked_thread_does_not_run);
    RUN(a_revoked_thread_keeps_its_wake_and_its_lock);
    RUN(a_revoked_thread_goes_with_its_component);
    RUN(a_lowered_thread_does_not_hold_up_its_components_reclaim);
    RUN(a_revoked_thread_holds_no_lock_of_the_constructors);
    RUN(a_starved_thread_holds_no_lock_of_the_constructors);
    RUN(some_threads_cannot_be_revoked);
}
