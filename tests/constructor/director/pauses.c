/* What the director can do in the pauses of long work, which runs on a less urgent thread. */
#include <interfaces/cue_d.h>
#include <interfaces/sched.h>
#include <pthread.h>

#include "director.h"

enum {
    REGION_BYTES = 512 << 10,
    MOST_OF_POOL = 1200 << 10,
};

static void a_region_is_unknown_until_it_is_whole(void)
{
    long touched, polls = 0;

    control_delegate(cast.store, cast.grandchild);
    long id = TELL(cast.grandchild, SHARE, 1) + 1;
    TELL(cast.grandchild, ON_MAIN | SHARE, REGION_BYTES);
    for (; (touched = TELL(cast.grandchild, STORE_TOUCH, id, 0, REGION_BYTES)) == -EFAULT; polls++)
        sleep_for(10 * MICROSECOND);
    EXPECT(touched, >=, 0);
    EXPECT(polls, >, 2);
    EXPECT(TELL(cast.grandchild, JOIN), ==, id);
}

static void two_threads_are_never_promised_the_same_pages(void)
{
    control_delegate(cast.store, cast.grandchild);
    TELL(cast.grandchild, ON_MAIN | SHARE, MOST_OF_POOL);
    sleep_for(30 * MICROSECOND);
    EXPECT(TELL(cast.grandchild, SHARE, MOST_OF_POOL), ==, -ENOMEM);
    EXPECT(TELL(cast.grandchild, JOIN), >, 0);
}

/* Passed back to its giver, a call would have a holder behind each holder for ever. */
static void a_revocation_is_not_outrun(void)
{
    control_revoke(cast.store, cast.mortal);
    for (uint64_t delay = 0; delay < 12 * MICROSECOND; delay += 300) {
        control_delegate(cast.store, cast.grandchild);
        EXPECT(TELL(cast.grandchild, DELEGATE, cast.store, cast.mortal), >, 0);
        TELL(cast.grandchild, ON_MAIN | REVOKE, cast.store, cast.grandchild);
        sleep_for(delay);
        TELL(cast.mortal, DELEGATE, cast.store, cast.grandchild);
        EXPECT(TELL(cast.grandchild, JOIN), >, 0);
        EXPECT(TELL(cast.mortal, STORE_WHO), ==, JANUS_REVOKED);
        EXPECT(TELL(cast.grandchild, STORE_WHO), ==, JANUS_REVOKED);
    }
}

/*
 * The sluggard faults in its init, and is loaded again a millisecond after it has been reclaimed.
 * From then on the steps are shorter than that load, which takes under 20 microseconds.
 */
static void a_component_can_be_destroyed_at_any_point_of_its_restart(void)
{
    uint32_t sluggard = janus_find("sluggard");
    uint8_t status = 0;

    for (uint64_t delay = 0; delay < 1800 * MICROSECOND;
         delay += (delay < MILLISECOND ? 50 : 8) * MICROSECOND) {
        EXPECT(control_create(sluggard), ==, 0);
        sleep_for(delay);
        EXPECT(control_create(sluggard), ==, -EEXIST);
        EXPECT(control_await_ready(sluggard, 0), ==, -ETIMEDOUT);
        EXPECT(control_destroy(sluggard), ==, 0);
        EXPECT(control_await_gone(sluggard, janus_now() + 10 * MILLISECOND, &status), ==, 0);
    }
}

static void a_ready_server_can_be_called_at_once(void)
{
    for (uint64_t pause = 2000; pause < 4000; pause += 300) {
        destroy(cast.grandchild);
        EXPECT(control_create(cast.grandchild), ==, 0);
        while (control_await_ready(cast.grandchild, 0) == -ETIMEDOUT)
            sleep_for(pause);
        EXPECT(cue_d_ping(), ==, 0);
        EXPECT(TELL(cast.grandchild, COUNT_CALLS), ==, 1);
    }
}

static void a_revoked_thread_leaves_no_exit_half_done(void)
{
    uint8_t status = 0;

    for (uint64_t delay = 0; delay < 20 * MICROSECOND; delay += 500) {
        uint32_t thread = main_thread_of(cast.grandchild);

        TELL(cast.grandchild, ON_MAIN | EXIT, 3);
        sleep_for(delay);
        control_revoke_thread(thread);
        EXPECT(control_destroy(cast.grandchild), ==, 0);
        EXPECT(control_await_gone(cast.grandchild, janus_now() + SECOND, &status), ==, 0);
        create(cast.grandchild);
    }
}

static _Atomic long visit_status;

static void *visit(void *unused)
{
    visit_status = TELL(cast.grandchild, SLEEP, 3600ULL * SECOND);
    return unused;
}

/* In these three the mortal's spinning keeps the CPU from the grandchild and its supervisor. */

static void a_visitor_hears_of_a_starved_servers_end(void)
{
    pthread_t thread;

    EXPECT(pthread_create(&thread, NULL, visit, NULL), ==, 0);
    sleep_for(MILLISECOND);
    TELL(cast.mortal, ON_MAIN | SPIN);
    EXPECT(control_destroy(cast.grandchild), ==, 0);
    sleep_for(MILLISECOND);
    EXPECT(visit_status, ==, JANUS_SERVER_DIED);
    destroy(cast.mortal);
    pthread_join(thread, NULL);
}

static void a_server_hears_of_a_starved_clients_end(void)
{
    control_delegate(cast.store, cast.grandchild);
    long identity = TELL(cast.grandchild, STORE_WHO);

    TELL(cast.mortal, ON_MAIN | SPIN);
    EXPECT(control_destroy(cast.grandchild), ==, 0);
    sleep_for(12 * MILLISECOND);
    EXPECT(TELL(cast.store, STORE_COUNT_NEWS, identity), ==, 1);
    destroy(cast.mortal);
    await_gone(cast.grandchild);
    EXPECT(TELL(cast.store, STORE_COUNT_NEWS, identity), ==, 2);
}

static void a_new_server_finds_nothing_on_a_stack_that_is_being_unmapped(void)
{
    uint32_t thread = main_thread_of(cast.grandchild);

    control_delegate(cast.store, cast.grandchild);
    TELL(cast.grandchild, ON_MAIN | STORE_LEAVE_STAIN);
    long address = TELL(cast.grandchild, JOIN);
    EXPECT(TELL(cast.store, STORE_READ, address), ==, STAIN);

    /* Up to the first pause after the thread's destruction. */
    EXPECT(control_destroy(cast.grandchild), ==, 0);
    while (control_delegate_thread(thread) == 0)
        sleep_for(2 * MICROSECOND);
    TELL(cast.mortal, ON_MAIN | SPIN);
    destroy(cast.store);
    create(cast.store);
    EXPECT(TELL(cast.store, STORE_READ, address), ==, 0);
    destroy(cast.mortal);
}

static void *destroy_mortal_at_leisure(void *unused)
{
    sched_set_priority(janus_thread(), SCHED_LOWEST_PRIORITY);
    control_destroy(cast.mortal);
    return unused;
}

/* Once the mortal has stopped, the grandchild's spinning keeps the CPU from its destroyer. */
static void news_of_a_stop_never_reaches_the_next_instance(void)
{
    pthread_t destroyer;
    uint32_t spinner = main_thread_of(cast.grandchild);

    TELL(cast.grandchild, ON_MAIN | SPIN);
    control_revoke_thread(spinner);
    EXPECT(pthread_create(&destroyer, NULL, destroy_mortal_at_leisure, NULL), ==, 0);
    while (TELL(cast.mortal, COUNT_CALLS) > 0)
        sleep_for(2 * MICROSECOND);
    control_delegate_thread(spinner);
    await_gone(cast.mortal);
    create(cast.mortal);

    TELL(cast.mortal, ON_MAIN | SLEEP, 5 * MILLISECOND);
    destroy(cast.grandchild);
    pthread_join(destroyer, NULL);
    EXPECT(TELL(cast.mortal, JOIN), ==, 0);
}

void run_pauses(void)
{
    RUN(a_region_is_unknown_until_it_is_whole);
    RUN(two_threads_are_never_promised_the_same_pages);
    RUN(a_ready_server_can_be_called_at_once);
    RUN(a_revoked_thread_leaves_no_exit_half_done);
    RUN(a_visitor_hears_of_a_starved_servers_end);
    RUN(a_server_hears_of_a_starved_clients_end);
    RUN(a_new_server_finds_nothing_on_a_stack_that_is_being_unmapped);
    RUN(news_of_a_stop_never_reaches_the_next_instance);
    RUN(a_revocation_is_not_outrun);
    RUN(a_component_can_be_destroyed_at_any_point_of_its_restart);
}
