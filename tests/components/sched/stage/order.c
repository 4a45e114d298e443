/* Who runs when. */
#include "stage.h"

static uint64_t until;

static void yield_thrice(char part)
{
    for (int i = 0; i < 3; i++) {
        mark(part);
        CHECK(sched_yield_now() == 0);
    }
}

static void higher_priorities_run_first(void)
{
    cast("LBHA", mark);
    CHECK(played("HBAL"));
}

static void yield_goes_round_its_own_priority_only(void)
{
    cast("LCABH", yield_thrice);
    CHECK(played("HHHCABCABCABLLL"));
}

static void wake_one_of_each(char part)
{
    cast("LB", mark);
    mark(part);
    cast("H", mark);
    mark(part);
}

static void a_wake_preempts_only_for_a_higher_priority(void)
{
    cast("A", wake_one_of_each);
    cast("C", mark);
    CHECK(played("AHACBL"));
}

static void spin(char part)
{
    while (janus_now() < until)
        continue;
    mark(part);
}

static void a_busy_thread_keeps_lower_ones_waiting(void)
{
    until = janus_now() + 5 * QUANTUM;
    cast("AL", mark);
    cast("H", spin);
    CHECK(played("HAL"));
}

static void wake_on_time(char part)
{
    uint64_t deadline = janus_now() + QUANTUM / 3;

    sleep_until(deadline);
    CHECK(janus_now() < deadline + SLACK);
    mark(part);
}

static void a_timeout_preempts_a_lower_priority(void)
{
    until = janus_now() + 2 * QUANTUM;
    cast("A", wake_on_time);
    cast("L", spin);
    CHECK(played("AL"));
}

enum {
    TURNS = 9,
};

static _Atomic char holder;
static _Atomic unsigned turns;
static uint64_t turn_starts[TURNS];

static void hog(char part)
{
    while (turns < TURNS) {
        /* It may have been preempted since it looked at the turns. */
        if (holder != part && turns < TURNS) {
            holder = part;
            turn_starts[turns++] = janus_now();
            mark(part);
        }
    }
}

static void check_round_robin(void)
{
    holder = 0;
    turns = 0;
    cast("ABC", hog);
    CHECK(played("ABCABCABC"));
    for (int i = 1; i < TURNS; i++) {
        uint64_t length = turn_starts[i] - turn_starts[i - 1];

        CHECK(length > QUANTUM - SLACK && length < 2 * QUANTUM + SLACK);
    }
}

static void equals_take_turns_of_one_to_two_quanta(void)
{
    check_round_robin();
}

static void pester(char part)
{
    (void)part;
    while (turns < TURNS)
        sleep_until(janus_now() + QUANTUM / 7);
}

static void preemption_neither_ends_nor_renews_a_turn(void)
{
    cast("H", pester);
    check_round_robin();
}

void test_order(void)
{
    RUN(higher_priorities_run_first);
    RUN(yield_goes_round_its_own_priority_only);
    RUN(a_wake_preempts_only_for_a_higher_priority);
    RUN(a_busy_thread_keeps_lower_ones_waiting);
    RUN(a_timeout_preempts_a_lower_priority);
    RUN(equals_take_turns_of_one_to_two_quanta);
    RUN(preemption_neither_ends_nor_renews_a_turn);
}
