#include "constructor/platform/iommu/unit.h"

#include <janus.h>

#include "constructor/platform/firmware.h"
#include "constructor/state/lock.h"
#include "kernel/abi/boot.h"
#include "kernel/abi/syscall.h"

enum {
    CAPABILITIES = 0x08,
    EXTENDED_CAPABILITIES = 0x10,
    COMMAND = 0x18,
    STATUS = 0x1c,
    ROOT_TABLE = 0x20,
    FAULT_STATUS = 0x34,
    FAULT_CONTROL = 0x38,
    FAULT_DATA = 0x3c,
    FAULT_ADDRESS = 0x40,
    FAULT_UPPER_ADDRESS = 0x44,
    PROTECTED_MEMORY = 0x64,
    QUEUE_TAIL = 0x88,
    QUEUE_ADDRESS = 0x90,
    COMPLETION_STATUS = 0x9c,
    COMPLETION_CONTROL = 0xa0,
    /* An offset of up to 16 KiB, and then up to 256 records of faults. */
    REGISTER_BYTES = 20 << 10,
};

/* In COMMAND and STATUS alike. */
enum {
    TRANSLATE = 1U << 31,
    SET_ROOT = 1 << 30,
    FLUSH_WRITES = 1 << 27,
    USE_QUEUE = 1 << 26,
    REMAP_INTERRUPTS = 1 << 25,
    LASTING_COMMANDS = 0x96ffffff,
};

enum {
    NEEDS_WRITES_FLUSHED = 1 << 4,
    HAS_PROTECTED_MEMORY = 3 << 5,
    WALKS_3_LEVELS = 1 << 9,
    WALKS_4_LEVELS = 1 << 10,
    WALKS_5_LEVELS = 1 << 11,
    HAS_QUEUE = 1 << 1, /* these three are extended ones */
    PASSES_THROUGH = 1 << 6,
    FORCES_SNOOPING = 1 << 7,
    /* Descriptors in the queue. The second also drains DMA that is under way. */
    FORGET_CONTEXTS = 1 | 1 << 4,
    FORGET_TRANSLATIONS = 2 | 1 << 4 | 3 << 6,
    SAY_WHEN_DONE = 5 | 1 << 4,
    DESCRIPTOR_BYTES = 16,
    IS_DONE = 1,
    RECORD_IS_FULL = 1U << 31,
    RECORD_WAS_READ = 1 << 30,
    RECORDS_OVERFLOWED = 1,
    SIGNAL_IS_MASKED = 1U << 31,
    PATIENCE_NANOSECONDS = 1000000000,
};

static char *registers;
static uint64_t capabilities;
static char *queue;
static uint32_t tail;

static volatile uint32_t *narrow(uint32_t offset)
{
    return (volatile uint32_t *)(registers + offset);
}

static volatile uint64_t *wide(uint32_t offset)
{
    return (volatile uint64_t *)(registers + offset);
}

static bool await(uint32_t offset, uint32_t bits, uint32_t value)
{
    for (uint64_t end = janus_now() + PATIENCE_NANOSECONDS; janus_now() < end;) {
        if ((*narrow(offset) & bits) == value)
            return true;
        lock_pause();
    }
    return (*narrow(offset) & bits) == value;
}

/* It takes one change at a time. */
static bool command(uint32_t bit, bool on, uint32_t when_done)
{
    *narrow(COMMAND) = (*narrow(STATUS) & LASTING_COMMANDS & ~bit) | (on ? bit : 0);
    return await(STATUS, bit, when_done);
}

/* Newer units ignore their registers for invalidation, and do not say so. */
static void enqueue(uint64_t descriptor)
{
    *(volatile uint64_t *)(queue + tail) = descriptor;
    tail = (tail + DESCRIPTOR_BYTES) % PAGE_BYTES;
}

bool iommu_unit_open(uint64_t address, struct iommu_abilities *abilities)
{
    registers = firmware_map(address, REGISTER_BYTES, MAP_WRITABLE);
    if (!registers)
        return false;
    capabilities = *wide(CAPABILITIES);

    uint64_t extended = *wide(EXTENDED_CAPABILITIES);
    uint32_t levels = capabilities & WALKS_4_LEVELS ? 4 : 3;
    *abilities = (struct iommu_abilities){
        .levels = levels,
        .most_levels = capabilities & WALKS_5_LEVELS ? 5 : levels,
        .can_pass_through = extended & PASSES_THROUGH,
        .can_force_snooping = extended & FORCES_SNOOPING,
    };
    return capabilities != UINT64_MAX && extended & HAS_QUEUE &&
           capabilities & (WALKS_3_LEVELS | WALKS_4_LEVELS);
}

bool iommu_unit_flush(void)
{
    if (capabilities & NEEDS_WRITES_FLUSHED && !command(FLUSH_WRITES, true, 0))
        return false;
    *narrow(COMPLETION_STATUS) = IS_DONE; /* which clears it */
    enqueue(FORGET_CONTEXTS);
    enqueue(FORGET_TRANSLATIONS);
    enqueue(SAY_WHEN_DONE);
    *narrow(QUEUE_TAIL) = tail;
    return await(COMPLETION_STATUS, IS_DONE, IS_DONE);
}

bool iommu_unit_reset(void)
{
    if (capabilities & HAS_PROTECTED_MEMORY)
        *narrow(PROTECTED_MEMORY) = 0;
    return command(TRANSLATE, false, 0) && command(REMAP_INTERRUPTS, false, 0) &&
           command(USE_QUEUE, false, 0);
}

bool iommu_unit_start(uint64_t root_table, void *page, uint64_t page_address)
{
    queue = page;
    *narrow(COMPLETION_CONTROL) = SIGNAL_IS_MASKED;
    *narrow(QUEUE_TAIL) = 0;
    *wide(QUEUE_ADDRESS) = page_address;
    *wide(ROOT_TABLE) = root_table;
    return command(USE_QUEUE, true, USE_QUEUE) && command(SET_ROOT, true, SET_ROOT) &&
           iommu_unit_flush() && command(TRANSLATE, true, TRANSLATE);
}

bool iommu_unit_take_fault(struct iommu_fault *fault)
{
    uint32_t record = (capabilities >> 24 & 0x3ff) * 16;

    for (uint32_t i = 0; i <= (capabilities >> 40 & 0xff); i++, record += 16) {
        uint32_t flags = *narrow(record + 12);

        if (flags & RECORD_IS_FULL) {
            *fault = (struct iommu_fault){*wide(record) & -(uint64_t)PAGE_BYTES,
                                          *narrow(record + 8) & 0xffff, flags & RECORD_WAS_READ};
            *narrow(record + 12) = RECORD_IS_FULL;
            *narrow(FAULT_STATUS) = RECORDS_OVERFLOWED;
            return true;
        }
    }
    return false;
}

void iommu_unit_signal_faults(uint64_t message)
{
    if (message) {
        *narrow(FAULT_DATA) = (uint32_t)message;
        *narrow(FAULT_ADDRESS) = message >> 32;
        *narrow(FAULT_UPPER_ADDRESS) = 0;
    }
    *narrow(FAULT_CONTROL) = message ? 0 : SIGNAL_IS_MASKED;
}
