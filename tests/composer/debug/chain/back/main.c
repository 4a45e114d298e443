#include <interfaces/back.h>

volatile uint64_t back_calls;

long serve_back_double(uint64_t value, uint64_t *doubled)
{
    back_calls++; /* the back's first line */
    *doubled = 2 * value;
    return 0;
}
