/* The receive thread's waits, on a NIC whose pin or message may not reach the line. */
#include <janus.h>

#include "components/nicmgr/link.h"
#include "components/nicmgr/net/state/tenants.h"
#include "tests/lib/libc/check.h"

#define LONGEST_PAUSE (20 * MILLISECOND)
#define PATIENCE (500 * MILLISECOND)

/* What dpdk/backend.h declares, which needs DPDK's headers. */
static const uint64_t plain_model[8];
const void *nic_model = plain_model;
enum {
    PIN = 1
};
int interrupt_kind;
uint32_t interrupt_line;
static uint16_t filled, taken;
const volatile uint16_t *ring_filled_index = &filled;
const uint16_t *ring_taken_index = &taken;

struct link_counters link_counters;

static uint64_t now;
static uint64_t fires_at = NEVER;
static bool has_waited_forever;
static int reports;

void report(const char *format, ...)
{
    reports += format != NULL;
}

uint64_t janus_now(void)
{
    return now;
}

long sched_wait_interrupt(uint32_t line, uint64_t deadline, uint32_t first_to_wake)
{
    CHECK(line == interrupt_line && first_to_wake == 0);
    has_waited_forever = deadline == JANUS_FOREVER;
    CHECK(!has_waited_forever || (interrupt_kind != PIN && fires_at != NEVER));
    if (fires_at > deadline) {
        now = deadline;
        return -ETIMEDOUT;
    }
    now = fires_at;
    fires_at = NEVER;
    return 1;
}

/* The length of a wait in which a frame comes or not, and the line fires after so long or never. */
static uint64_t wait_once(bool has_frame, uint64_t fires_after)
{
    uint64_t start = now;

    filled += has_frame;
    fires_at = fires_after == NEVER ? NEVER : now + fires_after;
    link_wait(0);
    taken = filled;
    link_counters.received += has_frame;
    return now - start;
}

static void check_polls(void)
{
    uint64_t pause = 0;

    for (int i = 0; i < 20; i++) {
        pause = wait_once(false, NEVER);
        CHECK(pause <= LONGEST_PAUSE);
    }
    CHECK(pause == LONGEST_PAUSE);
    CHECK(wait_once(true, NEVER) == LONGEST_PAUSE);
    CHECK(wait_once(false, NEVER) < MILLISECOND);
}

static void it_polls_until_the_pin_has_fired(void)
{
    check_polls();
}

static void then_it_only_looks_twice_a_second(void)
{
    wait_once(true, 0);
    for (int i = 0; i < 3; i++)
        CHECK(wait_once(false, NEVER) == PATIENCE);
}

static void a_frame_that_comes_just_as_it_looks_is_not_missed(void)
{
    wait_once(true, PATIENCE + 1);
    CHECK(wait_once(false, NEVER) == PATIENCE);
}

static void a_missed_frame_is_found_and_it_polls_again(void)
{
    CHECK(wait_once(true, NEVER) <= PATIENCE + MILLISECOND);
    check_polls();
    CHECK(reports == 1);
}

static void no_later_interrupt_restores_its_trust(void)
{
    wait_once(true, 0);
    check_polls();
}

static void a_message_is_awaited_but_not_for_ever(void)
{
    for (int i = 0; i < 3; i++)
        CHECK(wait_once(false, NEVER) == PATIENCE);
}

static void once_a_message_has_come_it_needs_no_timer(void)
{
    wait_once(true, 0);
    CHECK(wait_once(true, 100 * SECOND) == 100 * SECOND && has_waited_forever);
}

/* Each goes on from the one before. Its argument is the kind of interrupt. */
int main(int argc, char **argv)
{
    CHECK(argc == 2);
    interrupt_kind = (int)strtol(argv[1], NULL, 10);
    if (interrupt_kind == PIN) {
        RUN(it_polls_until_the_pin_has_fired);
        RUN(then_it_only_looks_twice_a_second);
        RUN(a_frame_that_comes_just_as_it_looks_is_not_missed);
        RUN(a_missed_frame_is_found_and_it_polls_again);
        RUN(no_later_interrupt_restores_its_trust);
    } else {
        RUN(a_message_is_awaited_but_not_for_ever);
        RUN(a_missed_frame_is_found_and_it_polls_again);
        RUN(once_a_message_has_come_it_needs_no_timer);
    }
    return 0;
}
