/* The mock as a PCI function, behind the constructor's and the scheduler's interfaces. */
#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "interfaces/device.h"
#include "interfaces/sched_wait.h"
#include "mock.h"

enum {
    COMMAND = 4,
    BUS_MASTER = 1 << 2,
    MSIX = 0x70,
    MSIX_BAR = 4,
    VECTORS = 64,
};

size_t dma_bytes;
bool has_interrupted;

/* 8086:10fb, which has a cage for a fibre module. */
static uint8_t config[256] = {
    0x86, 0x80, 0xfb, 0x10, [6] = 0x10, [0x34] = MSIX, [MSIX] = 0x11, 0, VECTORS - 1, 0, MSIX_BAR};
static uint32_t msix_table[VECTORS][4];

void mock_signal(uint32_t vector)
{
    const uint32_t expected[4] = {MESSAGE_ADDRESS, 0, MESSAGE_DATA, 0};

    if (config[COMMAND] & BUS_MASTER && config[MSIX + 3] >> 6 == 2 &&
        memcmp(msix_table[vector], expected, sizeof expected) == 0)
        has_interrupted = true;
}

/* Nothing could end a wait later on. */
long sched_wait_interrupt(uint32_t line, uint64_t deadline, uint32_t first_to_wake)
{
    assert(has_interrupted && line == 1 && deadline > janus_now() && first_to_wake == 0);
    has_interrupted = false;
    return 1;
}

long device_locate(uint32_t *address)
{
    *address = 1 << 8;
    return 0;
}

long device_config_read(uint32_t offset, uint32_t bytes, uint32_t *value)
{
    memcpy(value, config + offset, bytes);
    return 0;
}

long device_config_write(uint32_t offset, uint32_t bytes, uint32_t value)
{
    memcpy(config + offset, &value, bytes);
    config[MSIX + 2] = VECTORS - 1;
    return 0;
}

long device_map_bar(uint32_t bar, uint64_t *address, uint64_t *bytes)
{
    if (bar != 0 && bar != MSIX_BAR)
        return -ENXIO;
    for (int vector = 0; vector < VECTORS; vector++)
        msix_table[vector][3] = 1; /* masked */
    *address = bar == 0 ? (uintptr_t)registers : (uintptr_t)msix_table;
    *bytes = bar == 0 ? sizeof registers : sizeof msix_table;
    return 0;
}

long device_dma_allocate(uint64_t pages, uint64_t *address, uint64_t *bus_address)
{
    dma_bytes += pages * 4096;
    *address = *bus_address =
        (uintptr_t)mmap(NULL, pages * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    return 0;
}

long device_interrupt(uint32_t *line, uint64_t *message)
{
    *line = 1;
    *message = (uint64_t)MESSAGE_ADDRESS << 32 | MESSAGE_DATA;
    return 0;
}

long device_has_iommu(void)
{
    return 0;
}

long device_next(void)
{
    return -ENODEV;
}

long device_route_pin(void)
{
    abort();
}
