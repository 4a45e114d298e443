/* Every kind of fault, on every kind of stack. test_reports.py reads what the constructor says. */
#include <stdio.h>

#include "director.h"
#include "kernel/abi/fault.h"

#define AS_NAME(name) #name,
static const char *const names[] = {CRASHES(AS_NAME)};

static void expect_death(uint32_t order, uint64_t argument)
{
    long status = TELL(cast.mortal, order, argument);

    EXPECT(status == 0 ? TELL(cast.mortal, JOIN) : status, ==, JANUS_SERVER_DIED);
    EXPECT(await_gone(cast.mortal), ==, STATUS_FAULT);
    create(cast.mortal);
}

static void crash_in_every_way(uint32_t place)
{
    for (int crash = 0; crash < CRASH_COUNT; crash++) {
        printf("next: %s\n", names[crash]);
        expect_death(place | CRASH, crash);
        EXPECT(TELL(cast.phoenix, COUNT_CALLS), ==, crash + 1);
        EXPECT(TELL(cast.phoenix, STORE_WHO), >, 0);
    }
}

static void crashes_on_a_callers_thread(void)
{
    crash_in_every_way(0);
}

static void crashes_on_main(void)
{
    crash_in_every_way(ON_MAIN);
}

static void crashes_on_a_pthread(void)
{
    crash_in_every_way(ON_PTHREAD);
}

static void trespassers_fault(void)
{
    long secret = TELL(cast.phoenix, SECRET_ADDRESS);

    printf("next: read\n");
    expect_death(READ, secret);
    printf("next: write\n");
    expect_death(WRITE, secret);
    EXPECT(TELL(cast.phoenix, READ, secret), ==, STAIN);
}

/* The secret lies where the return address of the frame would. */
static void forged_frames_end_the_trace(void)
{
    long own = TELL(cast.mortal, SECRET_ADDRESS);

    printf("next: own\n");
    expect_death(CRASH_IN_FRAME, own - 8);
    printf("next: foreign\n");
    expect_death(CRASH_IN_FRAME, TELL(cast.phoenix, SECRET_ADDRESS) - 8);
    printf("next: unmapped\n");
    expect_death(CRASH_IN_FRAME, own + (1UL << 30));
    printf("next: wrapping\n");
    expect_death(CRASH_IN_FRAME, -12UL);
}

static void threads_that_crash_together_make_one_fault(void)
{
    for (int i = 0; i < 3; i++)
        TELL(cast.mortal, ON_PTHREAD | CRASH_AFTER_YIELD, CRASH_read_null);
    EXPECT(TELL(cast.mortal, CRASH_AFTER_YIELD, CRASH_read_null), ==, JANUS_SERVER_DIED);
    EXPECT(await_gone(cast.mortal), ==, STATUS_FAULT);
}

static void components_crash_together(void)
{
    TELL(cast.mortal, ON_PTHREAD | CRASH_AFTER_YIELD, CRASH_recurse);
    TELL(cast.phoenix, ON_PTHREAD | CRASH_AFTER_YIELD, CRASH_recurse);
    EXPECT(TELL(cast.phoenix, JOIN), ==, JANUS_SERVER_DIED);
    EXPECT(await_gone(cast.mortal), ==, STATUS_FAULT);
}

void run_crashes(void)
{
    RUN(crashes_on_a_callers_thread);
    RUN(crashes_on_main);
    RUN(crashes_on_a_pthread);
    RUN(trespassers_fault);
    RUN(forged_frames_end_the_trace);
    RUN(threads_that_crash_together_make_one_fault);
    RUN(components_crash_together);
}
