/* Under icount, time is a count of instructions, so these bounds do not depend on the host. */
#include "suites.h"

static const uint64_t SLACK = 50 * PATINA_MICROSECOND;

static patina_handle timer;

static bool is_just_after(uint64_t time)
{
    return janus_now() - time < SLACK;
}

static void sleeping(void)
{
    uint64_t end = in(3 * MS);

    CHECK(patina_sleep_until(0) == 0 && janus_now() < end);
    CHECK(patina_sleep_until(end) == 0 && is_just_after(end));
}

static void one_shot(void)
{
    CHECK_TIMES_OUT(patina_timer_wait(timer, end));
    uint64_t first = in(5 * MS);

    must(patina_timer_set(timer, first, 0));
    CHECK(patina_timer_wait(timer, NO_WAIT) == -ETIMEDOUT);
    CHECK_TIMES_OUT(patina_timer_wait(timer, end));
    CHECK(patina_timer_wait(timer, FOREVER) == 1 && is_just_after(first));
    CHECK_TIMES_OUT(patina_timer_wait(timer, end));
    CHECK(patina_timer_set(timer, 0, 0) == 0 && patina_timer_wait(timer, NO_WAIT) == 1);
}

static void periodic_timer_does_not_drift(void)
{
    const uint64_t period = 333333, first = in(MS);

    must(patina_timer_set(timer, first, period));
    for (uint64_t i = 0; i < 3000; i++) {
        CHECK(patina_timer_wait(timer, FOREVER) == 1 && is_just_after(first + i * period));
        spin_for(i % 7 * 500);
    }
}

static void overruns_are_counted(void)
{
    uint64_t first = in(MS);

    must(patina_timer_set(timer, first, MS));
    patina_sleep_until(first + 4 * MS + MS / 2);
    CHECK(patina_timer_wait(timer, NO_WAIT) == 5);
    CHECK(patina_timer_wait(timer, FOREVER) == 1 && is_just_after(first + 5 * MS));
}

static void huge_period_does_not_wrap(void)
{
    must(patina_timer_set(timer, janus_now(), UINT64_MAX - 1));
    CHECK(patina_timer_wait(timer, NO_WAIT) == 1);
    CHECK_TIMES_OUT(patina_timer_wait(timer, end));
}

static void *note_expiry(void *unused)
{
    (void)unused;
    CHECK(patina_timer_wait(timer, FOREVER) == 1);
    return (void *)janus_now();
}

static void setting_reaches_a_waiter(void)
{
    must(patina_timer_set(timer, in(MS), 0));
    pthread_t waiter = start_at(HIGH, note_expiry, 0);

    must(patina_timer_set(timer, FOREVER, MS));
    patina_sleep_until(in(3 * MS));
    uint64_t first = in(MS);
    must(patina_timer_set(timer, first, 0));
    CHECK(result_of(waiter) - first < SLACK);
}

static void each_expiry_goes_to_one_waiter(void)
{
    uint64_t first = in(MS);

    must(patina_timer_set(timer, first, MS));
    pthread_t low = start_at(HIGH, note_expiry, 0), high = start_at(HIGH + 1, note_expiry, 0);
    CHECK(result_of(high) - first < SLACK && result_of(low) - (first + MS) < SLACK);
}

void run_timer_checks(void)
{
    timer = must(patina_timer_create());
    RUN(sleeping);
    RUN(one_shot);
    RUN(periodic_timer_does_not_drift);
    RUN(overruns_are_counted);
    RUN(huge_period_does_not_wrap);
    RUN(setting_reaches_a_waiter);
    RUN(each_expiry_goes_to_one_waiter);
    must(patina_close(timer));
}
