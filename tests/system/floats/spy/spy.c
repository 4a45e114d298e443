#include <interfaces/spy.h>

#include "tests/system/floats/spying.h"

long serve_spy_look(uint64_t *found)
{
    *found = x87_traces();
    spoil_x87();
    return 0;
}
