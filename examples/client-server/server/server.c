/* Defines serve_calculator_NAME for each function of interfaces/calculator.idl. */
#include <errno.h>
#include <interfaces/calculator.h>

long serve_calculator_add(int64_t a, int64_t b, int64_t *sum)
{
    return __builtin_add_overflow(a, b, sum) ? -ERANGE : 0;
}
