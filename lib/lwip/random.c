/* Initial sequence numbers and ephemeral ports, which a stranger must not be able to guess. */
#include <arch/cc.h>
#include <err.h>
#include <stdlib.h>
#include <sys/random.h>

uint32_t lwip_port_random(void)
{
    uint32_t value;

    if (getrandom(&value, sizeof value, 0) != sizeof value)
        err(EXIT_FAILURE, "no random numbers for TCP");
    return value;
}
