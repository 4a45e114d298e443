/* Tries to map the NIC's second BAR. With the param `reset`, it then resets the function and
 * faults. */
#include <interfaces/device.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SECOND_BAR = 0x14,
    CAPABILITIES = 0x34,
    EXPRESS = 0x10,
    DEVICE_CONTROL = 8,
    FUNCTION_RESET = 1 << 15,
};

static uint32_t config(uint32_t offset, uint32_t bytes)
{
    uint32_t value = 0;

    device_config_read(offset, bytes, &value);
    return value;
}

static void reset_function(void)
{
    uint32_t capability = config(CAPABILITIES, 1);

    while (config(capability, 1) != EXPRESS)
        capability = config(capability + 1, 1);
    device_config_write(capability + DEVICE_CONTROL, 2, FUNCTION_RESET);
}

int main(void)
{
    uint64_t address = 0;
    uint64_t bytes = 0;
    long status = device_map_bar(1, &address, &bytes);

    printf("mapping gives %ld\n", status);
    if (!getenv("reset"))
        return 0;
    reset_function();
    printf("the BAR is now %x\n", config(SECOND_BAR, 4));
    abort();
}
