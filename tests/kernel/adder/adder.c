#include <interfaces/adder.h>

static _Thread_local uint64_t own_total;

long serve_adder_add(uint64_t amount, uint64_t *total)
{
    *total = own_total += amount;
    return 0;
}
