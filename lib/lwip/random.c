/* Initial sequence numbers and ephemeral ports, which a stranger must not be able to guess. */
#include <arch/cc.h>
#include <sys/random.h>

uint32_t lwip_port_random(void)
{
    uint32_t value = 0;

    (void)getrandom(&value, sizeof value, 0);
    return value;
}
