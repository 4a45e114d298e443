#include <interfaces/null.h>

static uint64_t calls_so_far;

long serve_null_nothing(void)
{
    calls_so_far++;
    return 0;
}

long serve_null_count(uint64_t *calls)
{
    *calls = calls_so_far;
    return 0;
}
