/* The ways to configuration space: two ports for segment 0, and memory for the others. */
#include "constructor/platform/firmware.h"
#include "constructor/platform/pci.h"
#include "kernel/abi/boot.h"
#include "kernel/abi/syscall.h"

enum {
    ADDRESS_PORT = 0xcf8,
    DATA_PORT = 0xcfc,
    MCFG_FIRST_ENTRY = 8, /* in the table's body */
    MAX_RANGES = 256,
};

/* An entry of ACPI's MCFG table. Each function of these buses has a page. */
struct range {
    uint64_t address; /* where bus 0 would be */
    uint16_t segment;
    uint8_t first_bus;
    uint8_t last_bus;
    uint8_t unused[4];
} __attribute__((packed));

static struct range ranges[MAX_RANGES];
static uint32_t range_count;

void pci_find_segments(void)
{
    const struct acpi_table *mcfg;

    for (uint64_t place = 0; (mcfg = firmware_next_table("MCFG", &place));) {
        for (uint64_t at = MCFG_FIRST_ENTRY;
             sizeof *mcfg + at + sizeof *ranges <= mcfg->bytes && range_count < MAX_RANGES;
             at += sizeof *ranges) {
            ranges[range_count] = *(const struct range *)&mcfg->body[at];
            range_count += ranges[range_count].segment && ranges[range_count].address;
        }
    }
}

long pci_next_segment(uint32_t segment)
{
    long next = -1;

    for (const struct range *range = ranges; range < &ranges[range_count]; range++) {
        if (range->segment > segment && (next < 0 || range->segment < next))
            next = range->segment;
    }
    return next;
}

/* Valid until the next call. NULL if firmware names no memory for that function. */
static volatile void *map_bytes(uint32_t function, uint32_t offset)
{
    const uint32_t number = pci_within_segment(function);

    for (const struct range *range = ranges; range < &ranges[range_count]; range++) {
        if (range->segment == pci_segment(function) && range->first_bus <= number >> 8 &&
            number >> 8 <= range->last_bus)
            return firmware_window(range->address + (uint64_t)number * PAGE_BYTES + offset);
    }
    return NULL;
}

/* Returns the port through which those bytes now pass. */
static uint32_t select_bytes(uint32_t function, uint32_t offset)
{
    kernel_call(SYS_PORT_WRITE, BOOT_SLOT_PORTS, ADDRESS_PORT, 4,
                1U << 31 | function << 8 | (offset & ~3U));
    return DATA_PORT + offset % 4;
}

/* Here and below, AMD's CPUs need the value in eax. */
uint32_t pci_read(uint32_t function, uint32_t offset, uint32_t bytes)
{
    if (pci_segment(function) == 0)
        return kernel_call(SYS_PORT_READ, BOOT_SLOT_PORTS, select_bytes(function, offset), bytes);

    volatile void *place = map_bytes(function, offset);
    uint32_t value = 0;
    if (!place)
        return UINT32_MAX >> (32 - 8 * bytes);
    if (bytes == 1)
        __asm__ volatile("movb (%1), %b0" : "+a"(value) : "r"(place) : "memory");
    else if (bytes == 2)
        __asm__ volatile("movw (%1), %w0" : "+a"(value) : "r"(place) : "memory");
    else
        __asm__ volatile("movl (%1), %0" : "+a"(value) : "r"(place) : "memory");
    return value;
}

void pci_write(uint32_t function, uint32_t offset, uint32_t bytes, uint32_t value)
{
    if (pci_segment(function) == 0) {
        kernel_call(SYS_PORT_WRITE, BOOT_SLOT_PORTS, select_bytes(function, offset), bytes, value);
        return;
    }

    volatile void *place = map_bytes(function, offset);
    if (!place)
        return;
    if (bytes == 1)
        __asm__ volatile("movb %b0, (%1)" : : "a"(value), "r"(place) : "memory");
    else if (bytes == 2)
        __asm__ volatile("movw %w0, (%1)" : : "a"(value), "r"(place) : "memory");
    else
        __asm__ volatile("movl %0, (%1)" : : "a"(value), "r"(place) : "memory");
}
