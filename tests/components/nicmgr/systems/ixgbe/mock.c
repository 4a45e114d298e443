#include "mock.h"

#include <assert.h>
#include <janus.h>
#include <string.h>

#define REGISTER(offset) (*(volatile uint32_t *)&registers[(offset) / 4])

/* By the names in the driver. */
enum {
    CTRL = 0x0,
    ESDP = 0x20,
    I2CCTL = 0x28,
    EICR = 0x800,
    EIMS = 0x880,
    EIMC = 0x888,
    IVAR = 0x900,
    EIMC_EX = 0xab0,
    RX_RING = 0x1000,
    RXCTRL = 0x3000,
    MSCA = 0x425c,
    AUTOC = 0x42a0,
    LINKS = 0x42a4,
    TX_RING = 0x6000,
    SECRXSTAT = 0x8d04,
    RAL = 0x5400,
    EEC = 0x10010,
    EERD = 0x10014,
};

/* Within either ring's registers. */
enum {
    RING_BYTES = 0x8,
    HEAD = 0x10,
    TAIL = 0x18,
};

enum {
    RESET_BITS = 1 << 26 | 1 << 3,
    MODULE_AT_10G = 1 << 5,
    NANOSECONDS_TO_LINK = 60000000,
    DONE = 1 << 0,
    END_OF_PACKET = 1 << 1,
    REPORT_STATUS = 1 << 27,
};

struct descriptor {
    uint64_t address;
    uint32_t low;
    uint32_t high;
};

uint32_t registers[REGISTER_BYTES / 4];
uint64_t partner_appears_at = JANUS_FOREVER;
uint32_t register_reads, cause_reads;

/* Two pointers that lead to the firmware's version, and the checksum. */
static const uint16_t eeprom[256] = {[0xf] = 0x40, [0x44] = 0x50, [0x57] = 6, [0x3f] = 0xba7a};

void mock_reset(void)
{
    REGISTER(CTRL) = REGISTER(EIMS) = 0;
    REGISTER(RAL) = 0x12005452;
    REGISTER(RAL + 4) = 0x5634;
    REGISTER(EEC) = 2 << 11 | 3 << 7; /* an EEPROM of 256 words, which the driver may use */
    REGISTER(AUTOC) = 3 << 13;        /* 10 Gbit/s, serial */
    REGISTER(ESDP) |= 1 << 2;         /* the cage is not empty */
    REGISTER(SECRXSTAT) = 1;
}

void mock_act(uint64_t now)
{
    static uint64_t last_mismatch;

    if (REGISTER(CTRL) & RESET_BITS)
        mock_reset();
    if ((REGISTER(EERD) & 3) == 1)
        REGISTER(EERD) = (uint32_t)eeprom[(REGISTER(EERD) >> 2) % 256] << 16 | 2;
    /* No PHY or module answers. */
    REGISTER(MSCA) &= ~(1U << 30);
    REGISTER(I2CCTL) = (REGISTER(I2CCTL) & 0xa) | (REGISTER(I2CCTL) & 0xa) >> 1;
    if (now < partner_appears_at || REGISTER(ESDP) & MODULE_AT_10G)
        last_mismatch = now;
    REGISTER(LINKS) = now >= last_mismatch + NANOSECONDS_TO_LINK ? 6U << 28 : 0;
}

uint32_t mock_read(const volatile void *address)
{
    register_reads++;
    cause_reads += address == &REGISTER(EICR);
    return *(const volatile uint32_t *)address;
}

/* EIMS holds the mask, which a write can only add to, and one to EIMC only take from. */
void mock_write(uint32_t value, volatile void *address)
{
    if (address == &REGISTER(EIMS))
        REGISTER(EIMS) |= value;
    else if (address == &REGISTER(EIMC))
        REGISTER(EIMS) &= ~value;
    else if (address == &REGISTER(EIMC_EX))
        REGISTER(EIMS) &= ~(value & UINT16_MAX);
    else
        *(volatile uint32_t *)address = value;
}

/* NULL if the driver has given the NIC none. */
static struct descriptor *take_descriptor(uint32_t ring)
{
    struct descriptor *first = (void *)(REGISTER(ring) | (uint64_t)REGISTER(ring + 4) << 32);
    uint32_t head = REGISTER(ring + HEAD);

    if (head == REGISTER(ring + TAIL))
        return NULL;
    REGISTER(ring + HEAD) = (head + 1) % (REGISTER(ring + RING_BYTES) / sizeof *first);
    return first + head;
}

void mock_receive(const void *frame, uint32_t bytes)
{
    struct descriptor *descriptor = take_descriptor(RX_RING);
    uint32_t vector = REGISTER(IVAR) & 0x3f;

    assert(descriptor && REGISTER(RXCTRL) & 1);
    memcpy((void *)descriptor->address, frame, bytes);
    *descriptor = (struct descriptor){0, DONE | END_OF_PACKET, bytes};
    /* An interrupt masks its own vector. */
    if (REGISTER(IVAR) & 0x80 && REGISTER(EIMS) & 1U << vector) {
        REGISTER(EIMS) &= ~(1U << vector);
        mock_signal(vector);
    }
}

uint32_t mock_take_sent(void *frame)
{
    struct descriptor *descriptor = take_descriptor(TX_RING);

    if (!descriptor)
        return 0;
    memcpy(frame, (void *)descriptor->address, descriptor->low & 0xffff);
    if (descriptor->low & REPORT_STATUS)
        descriptor->high = DONE;
    return descriptor->low & 0xffff;
}
