/* What the program that test_maths.py writes is made of. */
#pragma once

#include <complex.h>
#include <fenv.h>
#include <math.h>

#include "tests/system/floats/samples.h"

enum {
    ROUNDS = 4000,
};

static inline long double any_long_double(void)
{
    union extended number;

    any_extended(&number);
    return number.value;
}

/* In each rounding mode, with and without a flag from before. */
static inline void begin_round(int turn)
{
    fesetround((int[]){FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}[turn % 4]);
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(turn & 4 ? FE_INEXACT : 0);
}

static inline void end_round(void)
{
    /* The flag for a subnormal operand is not C's, and depends on how a comparison is compiled. */
    absorb(&(int){fetestexcept(FE_ALL_EXCEPT & ~__FE_DENORM)}, sizeof(int));
}

/* Which NaN comes out is the compiler's choice. */
static inline void absorb_number(long double complex number)
{
    for (int i = 0; i < 2; i++) {
        long double part = i ? __imag__ number : __real__ number;

        part = part == part ? part : NAN;
        absorb(&part, 10);
    }
}
