/* Finding functions, the bridges above them and their BARs. */
#include "constructor/platform/pci.h"

#include "constructor/state/lock.h"

enum {
    FUNCTIONS_PER_DEVICE = 8,
};

enum {
    VENDOR = 0x00,
    COMMAND = 0x04,
    CLASS = 0x0a,
    HEADER_TYPE = 0x0e,
    FIRST_BAR = 0x10,
    FIRST_BUS_BEHIND = 0x19,
    LAST_BUS_BEHIND = 0x1a,
};

enum {
    NO_VENDOR = 0xffff,
    COMMAND_DECODING = 3,
    COMMAND_BUS_MASTER = 1 << 2,
    CLASS_ETHERNET = 0x0200,
    HEADER_OF_BRIDGE = 1,
    HEADER_MANY_FUNCTIONS = 1 << 7,
    BAR_PORTS = 1 << 0,
    BAR_64_BITS = 1 << 2,
    BAR_FLAGS = 15,
    BAR_PORT_FLAGS = 3,
};

/* The first function from `first` and below `end` that is present, or -1. */
static long find_present(long first, long end)
{
    for (long function = first & -FUNCTIONS_PER_DEVICE; function < end; function++) {
        lock_pause();
        bool is_present = pci_read(function, VENDOR, 2) != NO_VENDOR;

        if (function >= first && is_present)
            return function;
        if (function % FUNCTIONS_PER_DEVICE == 0 &&
            !(is_present && pci_read(function, HEADER_TYPE, 1) & HEADER_MANY_FUNCTIONS))
            function += FUNCTIONS_PER_DEVICE - 1;
    }
    return -1;
}

static long find_ethernet(long first, long end)
{
    long function = find_present(first, end);

    while (function >= 0 && pci_read(function, CLASS, 2) != CLASS_ETHERNET)
        function = find_present(function + 1, end);
    return function;
}

long pci_find_ethernet(long first)
{
    long function = -1;

    for (long segment = first >> PCI_SEGMENT_SHIFT; segment >= 0 && function < 0;
         segment = pci_next_segment(segment)) {
        long start = segment << PCI_SEGMENT_SHIFT;

        function = find_ethernet(first > start ? first : start, start + (1 << PCI_SEGMENT_SHIFT));
    }
    return function;
}

static uint32_t read_bus(uint32_t bridge, uint32_t offset)
{
    return pci_segment(bridge) << 8 | pci_read(bridge, offset, 1);
}

uint32_t pci_bus_behind(uint32_t bridge)
{
    return read_bus(bridge, FIRST_BUS_BEHIND);
}

bool pci_leads_to(uint32_t bridge, uint32_t function)
{
    return (pci_read(bridge, HEADER_TYPE, 1) & ~HEADER_MANY_FUNCTIONS) == HEADER_OF_BRIDGE &&
           bridge >> 8 < pci_bus_behind(bridge) && pci_bus_behind(bridge) <= function >> 8 &&
           function >> 8 <= read_bus(bridge, LAST_BUS_BEHIND);
}

long pci_find_bridge(uint32_t function)
{
    const uint32_t bus = function >> 8;
    long bridge = find_present(function - pci_within_segment(function), bus << 8);

    while (bridge >= 0 && !(pci_leads_to(bridge, function) && pci_bus_behind(bridge) == bus))
        bridge = find_present(bridge + 1, bus << 8);
    return bridge;
}

void pci_open_bridges(uint32_t function)
{
    for (long bridge = pci_find_bridge(function); bridge >= 0; bridge = pci_find_bridge(bridge))
        pci_write(bridge, COMMAND, 2,
                  pci_read(bridge, COMMAND, 2) | COMMAND_DECODING | COMMAND_BUS_MASTER);
}

/* The bits of a BAR's register that can be set. */
static uint32_t probe(uint32_t function, uint32_t offset)
{
    uint32_t saved = pci_read(function, offset, 4);

    pci_write(function, offset, 4, UINT32_MAX);
    uint32_t bits = pci_read(function, offset, 4);
    pci_write(function, offset, 4, saved);
    return bits;
}

static bool is_wide(uint32_t function, uint32_t index)
{
    return (pci_read(function, FIRST_BAR + 4 * index, 4) & (BAR_PORTS | BAR_64_BITS)) ==
           BAR_64_BITS;
}

bool pci_find_bar(uint32_t function, uint32_t index, struct pci_bar *bar)
{
    uint32_t offset = FIRST_BAR + 4 * index;
    uint32_t start = 0;

    /* The upper half of a 64-bit BAR is no BAR. */
    while (start < index)
        start += is_wide(function, start) ? 2 : 1;
    uint64_t address = pci_read(function, offset, 4);
    if (start != index || address == 0)
        return false;

    bool is_for_ports = address & BAR_PORTS;
    uint64_t flags = is_for_ports ? BAR_PORT_FLAGS : BAR_FLAGS;
    uint32_t command = pci_read(function, COMMAND, 2);
    pci_write(function, COMMAND, 2, command & ~COMMAND_DECODING);
    uint64_t mask = probe(function, offset) & ~flags;
    if (is_wide(function, index)) {
        address |= (uint64_t)pci_read(function, offset + 4, 4) << 32;
        mask |= (uint64_t)probe(function, offset + 4) << 32;
    }
    pci_write(function, COMMAND, 2, command);

    *bar = (struct pci_bar){address & ~flags, mask & -mask, is_for_ports};
    return bar->address && bar->bytes;
}

void pci_stop_dma(uint32_t function)
{
    pci_write(function, COMMAND, 2, pci_read(function, COMMAND, 2) & ~COMMAND_BUS_MASTER);
}
