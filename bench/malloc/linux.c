#include "bench/harness/linux/linux.h"
#include "bench/malloc/loop.h"

void measure_malloc(void)
{
    measure_one_block();
}
