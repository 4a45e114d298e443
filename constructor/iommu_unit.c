#include "constructor/iommu_unit.h"

#include <janus.h>

#include "constructor/firmware.h"
#include "kernel/abi/boot.h"
#include "kernel/abi/syscall.h"

enum {
    CAPABILITIES = 0x08,
    EXTENDED_CAPABILITIES = 0x10,
    COMMAND = 0x18,
    STATUS = 0x1c,
    ROOT_TABLE = 0x20,
    CONTEXT_COMMAND = 0x28,
    FAULT_STATUS = 0x34,
    FAULT_CONTROL = 0x38,
    FAULT_DATA = 0x3c,
    FAULT_ADDRESS = 0x40,
    PROTECTED_MEMORY = 0x64,
    /* Two offsets, each up to 16 KiB, and then up to 256 records of faults. */
    REGISTER_BYTES = 20 << 10,
};

/* In COMMAND and STATUS alike. */
enum {
    TRANSLATE = 1U << 31,
    SET_ROOT = 1 << 30,
    FLUSH_WRITES = 1 << 27,
    USE_QUEUE = 1 << 26,
    LASTING_COMMANDS = 0x96ffffff,
};

enum {
    NEEDS_WRITES_FLUSHED = 1 << 4,
    HAS_PROTECTED_MEMORY = 3 << 5,
    WALKS_3_LEVELS = 1 << 9,
    WALKS_4_LEVELS = 1 << 10,
    WALKS_5_LEVELS = 1 << 11,
    PASSES_THROUGH = 1 << 6, /* an extended one */
    /* The upper halves of the two commands. The second also drains DMA that is under way. */
    BUSY = 1U << 31,
    FORGET_CONTEXTS = BUSY | 1 << 29,
    FORGET_TRANSLATIONS = BUSY | 1 << 28 | 3 << 16,
    RECORD_IS_FULL = 1U << 31,
    RECORD_WAS_READ = 1 << 30,
    RECORDS_OVERFLOWED = 1,
    FAULTS_MASKED = 1U << 31,
    PATIENCE_NANOSECONDS = 1000000000,
};

static char *registers;
static uint64_t capabilities;
static uint32_t translation_command;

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
    }
    return (*narrow(offset) & bits) == value;
}

/* It takes one change at a time. */
static bool command(uint32_t bit, bool on, uint32_t when_done)
{
    *narrow(COMMAND) = (*narrow(STATUS) & LASTING_COMMANDS & ~bit) | (on ? bit : 0);
    return await(STATUS, bit, when_done);
}

static bool invalidate(uint32_t offset, uint32_t what)
{
    *wide(offset) = (uint64_t)what << 32;
    return await(offset + 4, BUSY, 0);
}

bool iommu_unit_open(uint64_t address, struct iommu_abilities *abilities)
{
    registers = firmware_map(address, REGISTER_BYTES, MAP_WRITABLE);
    if (!registers)
        return false;
    capabilities = *wide(CAPABILITIES);

    uint64_t extended = *wide(EXTENDED_CAPABILITIES);
    uint32_t up_to_four = capabilities & WALKS_4_LEVELS ? 4 : 3;
    translation_command = (extended >> 8 & 0x3ff) * 16 + 8;
    *abilities = (struct iommu_abilities){
        .levels = capabilities & WALKS_3_LEVELS ? 3 : 4,
        .most_levels = capabilities & WALKS_5_LEVELS ? 5 : up_to_four,
        .can_pass_through = extended & PASSES_THROUGH,
    };
    return capabilities != UINT64_MAX && capabilities & (WALKS_3_LEVELS | WALKS_4_LEVELS);
}

bool iommu_unit_flush(void)
{
    return (!(capabilities & NEEDS_WRITES_FLUSHED) || command(FLUSH_WRITES, true, 0)) &&
           invalidate(CONTEXT_COMMAND, FORGET_CONTEXTS) &&
           invalidate(translation_command, FORGET_TRANSLATIONS);
}

/* Firmware may have left it translating, taking commands from a queue, or fencing memory off. */
bool iommu_unit_start(uint64_t root_table)
{
    if (!command(TRANSLATE, false, 0) || !command(USE_QUEUE, false, 0))
        return false;
    *wide(ROOT_TABLE) = root_table;
    if (!command(SET_ROOT, true, SET_ROOT) || !iommu_unit_flush() ||
        !command(TRANSLATE, true, TRANSLATE))
        return false;
    if (capabilities & HAS_PROTECTED_MEMORY)
        *narrow(PROTECTED_MEMORY) = 0;
    return true;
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
        *wide(FAULT_ADDRESS) = message >> 32;
    }
    *narrow(FAULT_CONTROL) = message ? 0 : FAULTS_MASKED;
}
