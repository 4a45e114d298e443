/* Says how long the boot took. Under -icount, two boots differ only by what their specs do. */
#include <stdio.h>

#include "bench/ticks.h"

int main(void)
{
    printf("started at %lu\n", meter_now());
    return 0;
}
