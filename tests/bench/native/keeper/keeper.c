#include <interfaces/keeper.h>

#include "tests/bench/native/rights.h"

static uint64_t kept = 42;

long serve_keeper_describe(uint32_t *rights, uint64_t *secret)
{
    *rights = read_rights();
    *secret = (uint64_t)&kept;
    return 0;
}
