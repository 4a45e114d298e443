/* Initial sequence numbers and ephemeral ports, which a stranger must not be able to guess. */
#include <arch/cc.h>
#include <sys/random.h>

/* For a CPU without rdrand: stirs in the cycle at which each request for a number comes. */
static uint32_t from_timing(void)
{
    static const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    static uint64_t pool;

    pool += __builtin_ia32_rdtsc();
    for (int round = 0; round < 3; round++)
        pool = (pool ^ pool >> 29) * golden_ratio;
    return (uint32_t)(pool >> 32);
}

uint32_t lwip_port_random(void)
{
    uint32_t value;

    return getrandom(&value, sizeof value, 0) == sizeof value ? value : from_timing();
}
