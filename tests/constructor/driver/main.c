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
    COMMAND_PORTS = 1 << 0,
    COMMAND_MEMORY = 1 << 1,
    COMMAND_BUS_MASTER = 1 << 2,
    FIRST_BAR = 0x10,
    INTERRUPT_INPUT = 0x3c,
    CACHE_LINE = 0x0c, /* a scratch byte, which outlasts our crash */
    HAS_CRASHED = 0xa5,
    CONFIG_BYTES = 256,
    VIRTIO_BAR = 4,
    PORTS_BAR = 0,
    PORTS = 32,
    QUEUE_SELECTOR = 14,
    MAC_ADDRESS = 20,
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
    EXPECT(device_map_bar(PORTS_BAR, &address, &other) == -ENXIO);
    EXPECT(device_dma_allocate(1, &first, &other) == 0);
    EXPECT(device_dma_allocate(0, &address, &other) == -EINVAL);
    EXPECT(device_dma_allocate(1 << 20, &address, &other) == -ENOMEM);
    EXPECT(device_dma_allocate(UINT64_MAX, &address, &other) == -ENOMEM);
    EXPECT(device_dma_allocate(1, &address, &other) == 0 && address && *(uint64_t *)address == 0);
    /* Only a guard page lies between: the refusals took no addresses. */
    EXPECT(address == first + 2 * 4096);
}

/* The NIC is virtio with both of its interfaces. */
static void try_ports(void)
{
    const uint32_t outside[][2] = {{PORTS, 1},      {PORTS - 1, 2},  {PORTS - 3, 4},
                                   {UINT32_MAX, 1}, {UINT32_MAX, 4}, {1 << 16, 1}};
    uint32_t first_port = read_config(FIRST_BAR, 4) & ~3U;
    uint32_t value = 0;

    EXPECT(device_config_write(COMMAND, 2, COMMAND_PORTS) == 0);
    EXPECT(device_port_read(PORTS_BAR, MAC_ADDRESS, 4, &value) == 0 && value == 0x12005452);
    EXPECT(device_port_write(PORTS_BAR, QUEUE_SELECTOR, 2, 1) == 0);
    EXPECT(device_port_read(PORTS_BAR, QUEUE_SELECTOR, 2, &value) == 0 && value == 1);
    EXPECT(device_port_read(PORTS_BAR, PORTS - 4, 4, &value) == 0);
    for (size_t i = 0; i < sizeof outside / sizeof *outside; i++) {
        EXPECT(device_port_read(PORTS_BAR, outside[i][0], outside[i][1], &value) == -ERANGE);
        EXPECT(device_port_write(PORTS_BAR, outside[i][0], outside[i][1], 0) == -ERANGE);
    }
    /* PCI's own address port, by wrapping around. */
    EXPECT(device_port_read(PORTS_BAR, 0xcf8 - first_port, 4, &value) == -ERANGE);
    EXPECT(device_port_read(PORTS_BAR, 0, 3, &value) == -EINVAL);
    for (uint32_t bar = PORTS_BAR + 1; bar < 8; bar++)
        EXPECT(device_port_read(bar, 0, 1, &value) == -ENXIO);

    /* Nor can it move its BARs over other ports or memory, or name another's interrupt. */
    for (uint32_t offset = FIRST_BAR; offset <= INTERRUPT_INPUT; offset++)
        EXPECT(device_config_write(offset, 1, 1) == -EACCES);
    EXPECT(read_config(FIRST_BAR, 4) == (first_port | 1));
    /* Otherwise its next fault would leave this NIC's DMA on. */
    EXPECT(device_next() == -EBUSY);
}

static void print_refusals(void)
{
    uint64_t address = 0;
    uint64_t other = 0;
    uint32_t value = 0;

    printf("refused: %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld\n", device_locate(&value),
           device_config_read(0, 4, &value), device_config_write(0, 4, 0),
           device_map_bar(VIRTIO_BAR, &address, &other), device_dma_allocate(1, &address, &other),
           device_interrupt(&value, &other), device_next(), device_route_pin(),
           device_port_read(PORTS_BAR, 0, 1, &value), device_port_write(PORTS_BAR, 0, 1, 0));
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
    bool has_crashed = read_config(CACHE_LINE, 1) == HAS_CRASHED;
    EXPECT(!has_crashed || !(read_config(COMMAND, 2) & COMMAND_BUS_MASTER));
    try_ports();
    device_config_write(COMMAND, 2, COMMAND_MEMORY | COMMAND_BUS_MASTER);
    EXPECT(read_config(COMMAND, 2) & COMMAND_BUS_MASTER);
    EXPECT(device_map_bar(VIRTIO_BAR, &address, &bytes) == 0 && address);
    (void)*(volatile uint32_t *)address;
    device_config_write(CACHE_LINE, 1, HAS_CRASHED);
    if (!has_crashed)
        abort();
    return 0;
}
