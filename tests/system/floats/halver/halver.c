#include <float.h>
#include <interfaces/halver.h>

long serve_halver_halve(void)
{
    volatile long double number = 2 + 2 * LDBL_EPSILON;

    return number / 2 != 1 + LDBL_EPSILON;
}
