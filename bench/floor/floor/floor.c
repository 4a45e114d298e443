/* The changes of rights of a call and its return, with nothing between them. */
#include <janus/self.h>

#include "bench/component.h"
#include "gates/state.h"

static inline __attribute__((always_inline)) uint32_t read_rights(void)
{
    uint32_t rights;

    __asm__ volatile("rdpkru" : "=a"(rights) : "c"(0) : "rdx");
    return rights;
}

static inline __attribute__((always_inline)) void write_rights(uint32_t rights)
{
    __asm__ volatile("wrpkru" : : "a"(rights), "c"(0), "d"(0) : "memory");
}

int main(void)
{
    meter_check(janus_self.machine & MACHINE_USES_GATES, "protection keys are off");
    uint32_t own = read_rights();
    uint32_t other = component_rights(KEY_COUNT - 1);

    write_rights(other);
    uint32_t written = read_rights();
    write_rights(own);
    meter_check(written == other && other != own, "the rights did not change");

    for (meter_begin("floor"); meter_wants_more();) {
        uint64_t start = meter_start();

        write_rights(SYSTEM_RIGHTS);
        write_rights(other);
        write_rights(SYSTEM_RIGHTS);
        write_rights(own);
        meter_stop(start);
    }
    meter_report();
    return 0;
}
