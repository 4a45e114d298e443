/* What ends a block, and what does not. */
#include <interfaces/sched_wait.h>
#include <interfaces/stranger.h>

#include "kernel/abi/events.h"
#include "stage.h"
#include "tests/kernel/dice.h"
#include <janus/self.h>

static uint64_t deadline;

static uint64_t soon(void)
{
    return janus_now() + QUANTUM;
}

static void await_wake(char part)
{
    CHECK(sched_block(deadline) == 0);
    mark(part);
}

static void a_block_lasts_until_its_wake(void)
{
    const uint64_t far[] = {JANUS_FOREVER, JANUS_FOREVER - 1, 1ULL << 63, 1ULL << 40};

    for (size_t i = 0; i < COUNT(far); i++) {
        deadline = far[i];
        cast("AB", await_wake);
        /* Longer than the hardware's timer can count. */
        sleep_until(janus_now() + 10000000000);
        mark('-');
        CHECK(sched_wake(thread_of('B')) == 0 && sched_wake(thread_of('A')) == 0);
        CHECK(played("-BA"));
    }
}

static void sleep_by_letter(char part)
{
    sleep_until(deadline + (uint64_t)('Z' - part) * SLACK);
    mark(part);
}

static void timeouts_come_in_the_order_of_their_deadlines(void)
{
    deadline = soon();
    cast("BHLAC", sleep_by_letter);
    CHECK(played("LHCBA"));
}

static void sleep_at_random(char part)
{
    uint64_t dice = thread_of(part);

    for (int i = 0; i < 200; i++) {
        uint64_t due = janus_now() + below(&dice, 1ULL << below(&dice, 20));

        sleep_until(due);
        CHECK(janus_now() < due + (part == 'H' ? SLACK : 5 * QUANTUM));
    }
}

static void no_timeout_is_early_or_lost(void)
{
    cast("HABCL", sleep_at_random);
    CHECK(played(""));
}

static void a_past_deadline_gives_nobody_a_turn(void)
{
    cast("H", mark);
    sleep_until(0);
    sleep_until(janus_now());
    mark('-');
    CHECK(played("-H"));
}

static void block_twice(char part)
{
    await_wake(part);
    CHECK(sched_block(JANUS_FOREVER) == 0);
    mark(part);
}

static void a_wake_cancels_the_timeout(void)
{
    deadline = soon() + QUANTUM;
    cast("A", block_twice);
    sleep_until(soon());
    sched_wake(thread_of('A'));
    sleep_until(deadline + QUANTUM);
    mark('-');
    sched_wake(thread_of('A'));
    CHECK(played("A-A"));
}

static void a_wake_that_comes_first_is_remembered_once(void)
{
    CHECK(sched_wake(janus_thread()) == 0 && sched_wake(janus_thread()) == 0);
    CHECK(sched_yield_now() == 0 && sched_block(JANUS_FOREVER) == 0);
    sleep_until(soon());
}

static void a_strangers_wake_ends_no_block(void)
{
    deadline = JANUS_FOREVER;
    cast("A", await_wake);
    sleep_until(soon());
    for (int i = 0; i < 3; i++) {
        CHECK(stranger_wake(thread_of('A')) == 0);
        sleep_until(soon());
    }
    mark('-');
    sched_wake(thread_of('A'));
    CHECK(played("-A"));
}

static void a_strangers_wake_displaces_none(void)
{
    CHECK(stranger_wake(janus_thread()) == 0 && sched_wake(janus_thread()) == 0);
    CHECK(sched_block(soon()) == 0);
    CHECK(sched_wake(janus_thread()) == 0 && stranger_wake(janus_thread()) == 0);
    CHECK(sched_block(soon()) == 0);
}

static void a_wake_waits_for_a_block_in_the_wakers_component(void)
{
    CHECK(sched_wake(janus_thread()) == 0 && stranger_block(soon()) == -ETIMEDOUT);
    CHECK(sched_block(soon()) == 0);
}

static void bad_arguments_are_refused(void)
{
    const uint32_t threads[] = {0, janus_self.ids.threads / 2, janus_self.ids.threads, UINT32_MAX};

    for (size_t i = 0; i < COUNT(threads); i++)
        CHECK(sched_wake(threads[i]) == -ESRCH);
    for (uint32_t line = 0; line <= LINE_COUNT; line++)
        CHECK(sched_wait_interrupt(line, JANUS_FOREVER, 0) == -EPERM);
    CHECK(sched_wait_interrupt(UINT32_MAX, JANUS_FOREVER, 0) == -EPERM);
}

static void waking_every_thread_harms_none(void)
{
    for (uint32_t thread = 0; thread < janus_self.ids.threads; thread++) {
        long status = stranger_wake(thread);

        CHECK(status == 0 || status == -ESRCH);
    }
    cast("LAH", mark);
    CHECK(played("HAL"));
}

void test_waits(void)
{
    RUN(a_block_lasts_until_its_wake);
    RUN(timeouts_come_in_the_order_of_their_deadlines);
    RUN(no_timeout_is_early_or_lost);
    RUN(a_past_deadline_gives_nobody_a_turn);
    RUN(a_wake_cancels_the_timeout);
    RUN(a_wake_that_comes_first_is_remembered_once);
    RUN(a_strangers_wake_ends_no_block);
    RUN(a_strangers_wake_displaces_none);
    RUN(a_wake_waits_for_a_block_in_the_wakers_component);
    RUN(bad_arguments_are_refused);
    RUN(waking_every_thread_harms_none);
}
