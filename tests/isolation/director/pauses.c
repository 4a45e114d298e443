/* What the director can do in the pauses of long work, which runs on a less urgent thread. */
#include "director.h"

enum {
    REGION_BYTES = 512 << 10,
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

static void two_threads_never_get_the_same_pages(void)
{
    control_delegate(cast.store, cast.grandchild);
    TELL(cast.grandchild, ON_MAIN | SHARE, REGION_BYTES);
    sleep_for(30 * MICROSECOND);
    EXPECT(TELL(cast.grandchild, SHARE, REGION_BYTES), >, 0);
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

/* The sluggard faults in its init, and is loaded again a millisecond after it has been reclaimed.
 */
static void a_component_can_be_destroyed_at_any_point_of_its_restart(void)
{
    uint32_t sluggard = janus_find("sluggard");
    uint8_t status = 0;

    for (uint64_t delay = 0; delay < 1800 * MICROSECOND; delay += 25 * MICROSECOND) {
        EXPECT(control_create(sluggard), ==, 0);
        sleep_for(delay);
        EXPECT(control_create(sluggard), ==, -EEXIST);
        EXPECT(control_await_ready(sluggard, 0), ==, -ETIMEDOUT);
        EXPECT(control_destroy(sluggard), ==, 0);
        EXPECT(control_await_gone(sluggard, janus_now() + 10 * MILLISECOND, &status), ==, 0);
    }
}

void run_pauses(void)
{
    RUN(a_region_is_unknown_until_it_is_whole);
    RUN(two_threads_never_get_the_same_pages);
    RUN(a_revocation_is_not_outrun);
    RUN(a_component_can_be_destroyed_at_any_point_of_its_restart);
}
