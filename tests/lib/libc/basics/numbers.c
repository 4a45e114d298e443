#include <fenv.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>

#include "suites.h"
#include "tests/lib/libc/check.h"

/* Keeps the compiler from working out the answers itself. */
static double opaque(double value)
{
    volatile double copy = value;

    return copy;
}

static bool is_near(double value, double expected)
{
    return fabs(value - expected) <= 4 * DBL_EPSILON * fabs(expected);
}

static void float_text(void)
{
    char text[128];

    (void)snprintf(text, sizeof(text), "%.3f %e %g %a %Lf %.17g %f", opaque(2.0 / 3), opaque(1e300),
                   opaque(1e-5), opaque(0.75), (long double)opaque(1.5), opaque(0.1),
                   opaque(-INFINITY));
    CHECK(strcmp(text, "0.667 1.000000e+300 1e-05 0x1.8p-1 1.500000 0.10000000000000001 -inf") ==
          0);
    CHECK(strtod("2.2250738585072014e-308", NULL) == DBL_MIN);
    CHECK(strtold("0.1", NULL) == 0.1L && strtof("0.1", NULL) == 0.1F);
    CHECK(isinf(strtod("1e999", NULL)) && errno == ERANGE);
}

static void mathematics(void)
{
    CHECK(sqrt(opaque(2)) == M_SQRT2 && sqrtl(opaque(2)) == 1.414213562373095048802L);
    CHECK(is_near(sin(opaque(M_PI / 6)), 0.5) && is_near((double)(4 * atanl(opaque(1))), M_PI));
    CHECK(is_near(exp(opaque(1)), M_E) && is_near((double)logl(opaque(10)), M_LN10));
    CHECK(pow(opaque(2), 10) == 1024 && fmodl(opaque(7.5), 2) == 1.5);
    CHECK(floor(opaque(-1.5)) == -2 && lrint(opaque(2.5)) == 2 && fma(opaque(2), 3, 4) == 10);
}

static void *report_rounding(void *mode)
{
    *(int *)mode = fegetround();
    return NULL;
}

static void rounding_modes(void)
{
    fenv_t saved;
    pthread_t thread;
    int inherited = 0;

    CHECK(fegetenv(&saved) == 0 && fegetround() == FE_TONEAREST);
    CHECK(fesetround(FE_UPWARD) == 0);
    CHECK(sched_yield() == 0 && fegetround() == FE_UPWARD);
    CHECK(sched_yield() == 0);
    CHECK(pthread_create(&thread, NULL, report_rounding, &inherited) == 0);
    CHECK(pthread_join(thread, NULL) == 0 && inherited == FE_UPWARD);
    CHECK(fegetround() == FE_UPWARD && lrint(opaque(2.1)) == 3);
    CHECK(fesetenv(&saved) == 0 && lrint(opaque(2.1)) == 2);

    CHECK(feclearexcept(FE_ALL_EXCEPT) == 0 && !fetestexcept(FE_ALL_EXCEPT));
    CHECK(isinf(opaque(1 / opaque(0))) && fetestexcept(FE_ALL_EXCEPT) == FE_DIVBYZERO);
}

void run_number_checks(void)
{
    RUN(float_text);
    RUN(mathematics);
    RUN(rounding_modes);
}
