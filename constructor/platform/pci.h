/*
 * PCI configuration space. A function is segment << 16 | bus << 8 | device << 3 | function, and a
 * bus is the first two of these, shifted down. Needs the constructor's lock.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    PCI_CONFIG_BYTES = 256,
    PCI_BAR_COUNT = 6,
    PCI_SEGMENT_SHIFT = 16,
};

struct pci_bar {
    uint64_t address;
    uint64_t bytes;
    bool is_for_ports;
};

static inline uint32_t pci_segment(uint32_t function)
{
    return function >> PCI_SEGMENT_SHIFT;
}

static inline uint32_t pci_within_segment(uint32_t function)
{
    return function % (1 << PCI_SEGMENT_SHIFT);
}

/* Once, at boot. Until then only segment 0 is known. */
void pci_find_segments(void);

/* The lowest segment above that one, or -1. */
long pci_next_segment(uint32_t segment);

/* 1, 2 or 4 aligned bytes. An absent function reads as all ones. */
uint32_t pci_read(uint32_t function, uint32_t offset, uint32_t bytes);
void pci_write(uint32_t function, uint32_t offset, uint32_t bytes, uint32_t value);

/* The first Ethernet controller from that function on, or -1. */
long pci_find_ethernet(long first);

/* False unless that BAR has been assigned a range. */
bool pci_find_bar(uint32_t function, uint32_t index, struct pci_bar *bar);

/* Whether the first is a bridge with the second somewhere behind it. */
bool pci_leads_to(uint32_t bridge, uint32_t function);

/* The bridge that the function's bus hangs from, or -1. */
long pci_find_bridge(uint32_t function);

/* The bus that hangs from a bridge. */
uint32_t pci_bus_behind(uint32_t bridge);

/* Has the bridges above the function pass its DMA on. Firmware does so only for devices it uses. */
void pci_open_bridges(uint32_t function);

void pci_stop_dma(uint32_t function);
