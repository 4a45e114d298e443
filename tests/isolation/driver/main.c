/*
 * Tries the bounds of the device interface, turns DMA on and crashes. Its next instance checks
 * that DMA is off. Without a NIC it prints what each function says.
 */
#include <errno.h>
#include <interfaces/device.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    COMMAND = 4,
    COMMAND_MEMORY = 1 << 1,
    COMMAND_BUS_MASTER = 1 << 2,
    INTERRUPT_LINE = 0x3c, /* a scratch byte, which outlasts our crash */
    HAS_CRASHED = 0xa5,
    CONFIG_BYTES = 256,
    VIRTIO_BAR = 4,
};

#define EXPECT(claim) ((claim) ? (void)0 : (printf("FAILED %s\n", #claim), exit(1)))

static uint32_t read_config(uint32_t offset, uint32_t bytes)
{
    uint32_t value = 0;

    EXPECT(device_config_read(offset, bytes, &value) == 0);
    return value;
}

static void try_bounds(void)
{
    const uint32_t bad[][2] = {{0, 3}, {0, 8}, {2, 4}, {CONFIG_BYTES, 1}, {1 << 11, 4}, {0, 0}};
    uint64_t address = 0;
    uint64_t other = 0;
    uint64_t first = 0;
    uint32_t value = 0;

    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        EXPECT(device_config_read(bad[i][0], bad[i][1], &value) == -EINVAL);
        EXPECT(device_config_write(bad[i][0], bad[i][1], 0) == -EINVAL);
    }
    EXPECT(device_map_bar(6, &address, &other) == -ENXIO);
    EXPECT(device_map_bar(UINT32_MAX, &address, &other) == -ENXIO);
    EXPECT(device_map_bar(0, &address, &other) == -ENXIO);
    EXPECT(device_dma_allocate(1, &first, &other) == 0);
    EXPECT(device_dma_allocate(0, &address, &other) == -EINVAL);
    EXPECT(device_dma_allocate(1 << 20, &address, &other) == -ENOMEM);
    EXPECT(device_dma_allocate(UINT64_MAX, &address, &other) == -ENOMEM);
    EXPECT(device_dma_allocate(1, &address, &other) == 0 && address && *(uint64_t *)address == 0);
    /* Only a guard page lies between: the refusals took no addresses. */
    EXPECT(address == first + 2 * 4096);
}

static void print_refusals(void)
{
    uint64_t address = 0;
    uint64_t other = 0;
    uint32_t value = 0;

    printf("refused: %ld %ld %ld %ld %ld %ld\n", device_locate(&value),
           device_config_read(0, 4, &value), device_config_write(0, 4, 0),
           device_map_bar(VIRTIO_BAR, &address, &other), device_dma_allocate(1, &address, &other),
           device_interrupt(&value, &other));
}

int main(void)
{
    uint32_t place = 0;
    uint64_t address = 0;
    uint64_t bytes = 0;

    if (device_locate(&place) < 0) {
        print_refusals();
        return 0;
    }
    try_bounds();
    bool has_crashed = read_config(INTERRUPT_LINE, 1) == HAS_CRASHED;
    EXPECT(!has_crashed || !(read_config(COMMAND, 2) & COMMAND_BUS_MASTER));
    device_config_write(COMMAND, 2, COMMAND_MEMORY | COMMAND_BUS_MASTER);
    EXPECT(read_config(COMMAND, 2) & COMMAND_BUS_MASTER);
    EXPECT(device_map_bar(VIRTIO_BAR, &address, &bytes) == 0 && address);
    (void)*(volatile uint32_t *)address;
    device_config_write(INTERRUPT_LINE, 1, HAS_CRASHED);
    if (!has_crashed)
        abort();
    return 0;
}
