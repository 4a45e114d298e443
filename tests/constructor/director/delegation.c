/* Delegating and revoking calls. The heir and the grandchild start without the store's. */
#include <stdio.h>

#include "director.h"

enum {
    STORE_FUNCTIONS = 2,
};

static bool can_call(uint32_t puppet)
{
    long who = TELL(puppet, STORE_WHO);

    if (who < 0)
        EXPECT(who, ==, JANUS_REVOKED);
    EXPECT(TELL(puppet, STORE_COUNT_NEWS, 1), ==, who < 0 ? JANUS_REVOKED : 0);
    return who > 0;
}

static void pass_on(uint32_t giver, uint32_t taker)
{
    EXPECT(TELL(giver, DELEGATE, cast.store, taker), ==, STORE_FUNCTIONS);
    EXPECT(can_call(taker), ==, true);
}

static void a_controller_delegates_and_revokes(void)
{
    EXPECT(can_call(cast.heir), ==, false);
    EXPECT(control_delegate(cast.store, cast.heir), ==, STORE_FUNCTIONS);
    EXPECT(control_delegate(cast.store, cast.heir), ==, 0);
    EXPECT(can_call(cast.heir), ==, true);
    EXPECT(can_call(cast.grandchild), ==, false);
    EXPECT(control_revoke(cast.store, cast.heir), ==, STORE_FUNCTIONS);
    EXPECT(control_revoke(cast.store, cast.heir), ==, 0);
    EXPECT(can_call(cast.heir), ==, false);
    EXPECT(can_call(cast.mortal), ==, true);
}

static void a_server_delegates_and_revokes(void)
{
    EXPECT(TELL(cast.mortal, REVOKE, cast.mortal, cast.director), ==, 1);
    EXPECT(TELL(cast.mortal, COUNT_CALLS), ==, JANUS_REVOKED);
    EXPECT(TELL(cast.phoenix, COUNT_CALLS), ==, 1);
    EXPECT(control_delegate(cast.mortal, cast.director), ==, 1);
    EXPECT(control_revoke(cast.mortal, janus_find("rogue")), ==, 1);
    EXPECT(TELL(cast.mortal, DELEGATE, cast.mortal, janus_find("rogue")), ==, 1);
}

static void gates_follow_capabilities(void)
{
    long held = TELL(cast.mortal, KERNEL_CALLS);

    control_revoke(cast.store, cast.mortal);
    long revoked = TELL(cast.mortal, KERNEL_CALLS);
    pass_on(cast.phoenix, cast.mortal);
    long delegated = TELL(cast.mortal, KERNEL_CALLS);
    destroy(cast.store);
    long dead = TELL(cast.mortal, KERNEL_CALLS);
    create(cast.store);
    printf("kernel calls: held %ld, revoked %ld, delegated %ld, dead %ld, new %ld\n", held, revoked,
           delegated, dead, TELL(cast.mortal, KERNEL_CALLS));
}

static void revocation_takes_what_was_passed_on(void)
{
    /* Against the order of the ids too, which one pass over the components would miss. */
    control_delegate(cast.store, cast.grandchild);
    control_revoke(cast.store, cast.mortal);
    pass_on(cast.grandchild, cast.heir);
    pass_on(cast.heir, cast.mortal);
    EXPECT(TELL(cast.mortal, DELEGATE, cast.store, cast.grandchild), ==, 0);
    EXPECT(control_revoke(cast.store, cast.grandchild), ==, STORE_FUNCTIONS);
    EXPECT(can_call(cast.grandchild) || can_call(cast.heir) || can_call(cast.mortal), ==, false);
    EXPECT(can_call(cast.phoenix), ==, true);
}

static void only_a_holder_delegates(void)
{
    EXPECT(TELL(cast.heir, DELEGATE, cast.store, cast.heir), ==, -EPERM);
    EXPECT(TELL(cast.heir, DELEGATE, cast.store, cast.grandchild), ==, -EPERM);
    EXPECT(TELL(cast.heir, DELEGATE, cast.mortal, cast.director), ==, -EPERM);
    EXPECT(can_call(cast.heir) || can_call(cast.grandchild), ==, false);
    /* Its deps name no such server, so it gets none of the calls that they do name. */
    EXPECT(control_delegate(cast.mortal, cast.heir), ==, 0);
    EXPECT(can_call(cast.heir), ==, false);
}

static void only_those_concerned_revoke(void)
{
    pass_on(cast.mortal, cast.heir);
    pass_on(cast.heir, cast.grandchild);
    EXPECT(TELL(cast.phoenix, REVOKE, cast.store, cast.heir), ==, 0);
    EXPECT(TELL(cast.grandchild, REVOKE, cast.store, cast.heir), ==, 0);
    EXPECT(TELL(cast.heir, REVOKE, cast.store, cast.mortal), ==, 0);
    EXPECT(can_call(cast.mortal) && can_call(cast.heir) && can_call(cast.grandchild), ==, true);
    EXPECT(TELL(cast.grandchild, REVOKE, cast.store, cast.grandchild), ==, STORE_FUNCTIONS);
    EXPECT(can_call(cast.grandchild), ==, false);
    EXPECT(TELL(cast.mortal, REVOKE, cast.store, cast.heir), ==, STORE_FUNCTIONS);
    EXPECT(can_call(cast.heir), ==, false);
}

static void a_call_in_flight_returns(void)
{
    send_into_store(cast.mortal, ON_MAIN | STORE_HOLD_LOCK);
    EXPECT(control_revoke(cast.store, cast.mortal), ==, STORE_FUNCTIONS);
    EXPECT(can_call(cast.mortal), ==, false);
    TELL(cast.store, STORE_RELEASE);
    EXPECT(TELL(cast.mortal, JOIN), ==, 0);
}

static void holdings_outlast_restarts(void)
{
    pass_on(cast.mortal, cast.heir);
    control_revoke(cast.store, cast.phoenix);
    TELL(cast.phoenix, CRASH, CRASH_read_null);
    TELL(cast.heir, CRASH, CRASH_read_null);
    destroy(cast.mortal);
    await_ready(cast.phoenix);
    await_ready(cast.heir);
    EXPECT(can_call(cast.phoenix), ==, false);
    destroy(cast.store);
    create(cast.store);
    EXPECT(can_call(cast.phoenix), ==, false);
    EXPECT(can_call(cast.heir), ==, true);
    /* Its giver is gone, but still holds what it gave. */
    EXPECT(control_revoke(cast.store, cast.mortal), ==, STORE_FUNCTIONS);
    EXPECT(can_call(cast.heir), ==, false);
}

void run_delegation(void)
{
    RUN(a_controller_delegates_and_revokes);
    RUN(a_server_delegates_and_revokes);
    RUN(gates_follow_capabilities);
    RUN(revocation_takes_what_was_passed_on);
    RUN(only_a_holder_delegates);
    RUN(only_those_concerned_revoke);
    RUN(a_call_in_flight_returns);
    RUN(holdings_outlast_restarts);
}
