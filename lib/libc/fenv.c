/* The floating-point environment is MXCSR alone, since nothing here uses x87. */
#include <features.h>
#include <fenv.h>

#include "gates/convention.h"

enum {
    /* The FE_ rounding modes are x87's bits; MXCSR has the same ones further up. */
    ROUNDING_SHIFT = 3,
    ROUNDING_BITS = FE_TOWARDZERO << ROUNDING_SHIFT,
};

int feclearexcept(int exceptions)
{
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() & ~(exceptions & FE_ALL_EXCEPT));
    return 0;
}

int feraiseexcept(int exceptions)
{
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | (exceptions & FE_ALL_EXCEPT));
    return 0;
}

int fetestexcept(int exceptions)
{
    return (int)__builtin_ia32_stmxcsr() & exceptions & FE_ALL_EXCEPT;
}

int fegetround(void)
{
    return (int)(__builtin_ia32_stmxcsr() & ROUNDING_BITS) >> ROUNDING_SHIFT;
}

hidden int __fesetround(int mode)
{
    __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & ~ROUNDING_BITS) | mode << ROUNDING_SHIFT);
    return 0;
}

int fegetenv(fenv_t *environment)
{
    *environment = (fenv_t){.__mxcsr = __builtin_ia32_stmxcsr()};
    return 0;
}

int fesetenv(const fenv_t *environment)
{
    __builtin_ia32_ldmxcsr(environment == FE_DFL_ENV ? DEFAULT_MXCSR : environment->__mxcsr);
    return 0;
}
