/* Linux has nothing like a call. A system call puts one in proportion. */
#include <unistd.h>

#include "bench/harness/linux/linux.h"
#include "bench/meter.h"

/* The least that a system call costs on this machine. */
void measure_getppid(void)
{
    for (meter_begin("getppid"); meter_wants_more();) {
        uint64_t start = meter_start();
        pid_t parent = getppid();

        meter_stop(start);
        meter_check(parent > 0, "there is no parent");
    }
    meter_report();
}
