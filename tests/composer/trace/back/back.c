#include <interfaces/back.h>

#include "tests/composer/trace/spin.h"

long serve_back_nothing(void)
{
    return 0;
}

long serve_back_spin(uint64_t nanoseconds)
{
    spin_for(nanoseconds);
    return 0;
}

long serve_back_crash(void)
{
    __builtin_trap();
}
