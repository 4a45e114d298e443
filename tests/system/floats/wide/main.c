/* Computes with `long double` over calls to a hostile server, thread switches and preemption. */
#include <fenv.h>
#include <float.h>
#include <interfaces/spy.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "tests/lib/libc/check.h"

enum {
    PLAIN_CONTROL = 0x37f,
    INVALID_MASK = 1 << 0,
    DIVISION_MASK = 1 << 2,
    PRECISION_BITS = 3 << 8,
    TURNS = 20,
};

_Static_assert(LDBL_MANT_DIG == 64 && sizeof(long double) == 16, "x86-64's long double");

static volatile long double one = 1;
static volatile long double zero;
static volatile long double sink;
static atomic_int turn;

static inline __attribute__((always_inline)) void meet_spy(void)
{
    uint64_t found = 0;

    if (spy_look(&found) != 0 || found)
        __builtin_trap();
}

static uint16_t control_word(void)
{
    uint16_t word = 0;

    __asm__ volatile("fnstcw %0" : "=m"(word));
    return word;
}

static void set_control_word(uint16_t word)
{
    __asm__ volatile("fldcw %0" : : "m"(word));
}

/* With no other call in the loop, the compiler would like to keep the sum in a register. */
static void values_outlive_a_call(void)
{
    long double sum = one;

    for (int i = 0; i < 100; i++) {
        sum += LDBL_EPSILON;
        meet_spy();
    }
    CHECK(sum == 1 + 100 * LDBL_EPSILON);
}

static void modes_outlive_a_call(void)
{
    const uint16_t own = PLAIN_CONTROL & ~PRECISION_BITS & ~DIVISION_MASK;

    CHECK(fesetround(FE_UPWARD) == 0);
    meet_spy();
    sink = one + LDBL_MIN;
    CHECK(sink == 1 + LDBL_EPSILON);
    set_control_word(own);
    meet_spy();
    CHECK(control_word() == own);
    CHECK(fesetenv(FE_DFL_ENV) == 0);
}

static void flags_outlive_a_call(void)
{
    CHECK(feclearexcept(FE_ALL_EXCEPT) == 0);
    meet_spy();
    CHECK(fetestexcept(FE_ALL_EXCEPT) == 0);
    sink = one / zero;
    meet_spy();
    CHECK(fetestexcept(FE_ALL_EXCEPT) == FE_DIVBYZERO);
}

/* MMX leaves every register full, and an unmasked exception strikes at the next instruction. */
static void a_call_is_safe_in_any_state(void)
{
    __asm__ volatile("movq %0, %%mm3" : : "r"(0x5ec2e7UL) : "mm3");
    set_control_word(PLAIN_CONTROL & ~INVALID_MASK);
    meet_spy();
    CHECK(fesetenv(FE_DFL_ENV) == 0);

    sink = one / zero;
    set_control_word(PLAIN_CONTROL & ~DIVISION_MASK);
    meet_spy();
    CHECK(fetestexcept(FE_DIVBYZERO) && feclearexcept(FE_ALL_EXCEPT) == 0);
    CHECK(fesetenv(FE_DFL_ENV) == 0);
}

static void *report_environment(void *flags)
{
    *(int *)flags = fetestexcept(FE_ALL_EXCEPT);
    sink = one + LDBL_MIN;
    return NULL;
}

static void a_new_thread_inherits_both(void)
{
    pthread_t thread;
    int flags = 0;

    CHECK(feclearexcept(FE_ALL_EXCEPT) == 0 && fesetround(FE_UPWARD) == 0);
    sink = one / zero;
    CHECK(pthread_create(&thread, NULL, report_environment, &flags) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(flags == FE_DIVBYZERO && sink == 1 + LDBL_EPSILON);
    CHECK(fesetenv(FE_DFL_ENV) == 0);
}

struct player {
    int side;
    bool yields;
};

/* One that does not yield holds its value in a register until the timer lets the other run. */
static void *take_turns(void *argument)
{
    const struct player *player = argument;
    long double sum = one + player->side;

    CHECK(fesetround(player->side ? FE_DOWNWARD : FE_UPWARD) == 0);
    for (int mine = player->side; mine < 2 * TURNS; mine += 2) {
        while (player->yields && turn != mine)
            sched_yield();
        while (turn != mine)
            __asm__ volatile("pause" : "+t"(sum));
        sum += player->side ? -LDBL_MIN : LDBL_MIN;
        turn++;
    }
    CHECK(sum == (player->side ? 2 - TURNS * LDBL_EPSILON : 1 + TURNS * LDBL_EPSILON));
    return NULL;
}

static void play(bool first_yields, bool second_yields)
{
    struct player players[] = {{0, first_yields}, {1, second_yields}};
    pthread_t threads[2];

    turn = 0;
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&threads[i], NULL, take_turns, &players[i]) == 0);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

static void each_thread_keeps_its_own(void)
{
    play(true, true);
    play(false, false);
    play(true, false);
}

int main(void)
{
    RUN(values_outlive_a_call);
    RUN(modes_outlive_a_call);
    RUN(flags_outlive_a_call);
    RUN(a_call_is_safe_in_any_state);
    RUN(a_new_thread_inherits_both);
    RUN(each_thread_keeps_its_own);
}
