#include "apic_model.h"

#include <string.h>

#include "tests/lib/libc/check.h"

/* By number: an offset over 16, or an MSR less 0x800. */
enum {
    ID = 0x02,
    PRIORITY = 0x08,
    END_OF_INTERRUPT = 0x0b,
    SPURIOUS = 0x0f,
    COMMAND = 0x30,
    TARGET = 0x31,
    TIMER = 0x32,
    START = 0x38,
    NOW = 0x39,
    DIVIDER = 0x3e,
};

enum {
    MASKED = 1 << 16,
    BY_DEADLINE = 2,
    BASE = 0xfee00100,
};

struct apic apic;

uint64_t clock_ticks(void)
{
    return apic.now += 100;
}

void cpu_fence(void)
{
    apic.has_buffered_stores = false;
    apic.timer_mode = apic.registers[TIMER] >> 17;
}

static uint32_t read_register(uint32_t number)
{
    if (number == ID)
        return apic.mode == X2APIC ? OWN_ID : OWN_ID << 24;
    if (number == COMMAND)
        return apic.sending && apic.sending-- ? 1 << 12 : 0;
    CHECK(number == NOW && apic.registers[TIMER] >> 17 != BY_DEADLINE);
    return apic.registers[START] - (apic.now - apic.started_at) / TICKS_PER_COUNT;
}

static void write_register(uint32_t number, uint32_t value)
{
    bool is_on = apic.registers[SPURIOUS] & 1 << 8;

    CHECK(!apic.sending || (number != COMMAND && number != TARGET));
    CHECK(number != TIMER || value >> 17 != BY_DEADLINE || apic.has_deadline);
    apic.registers[number] = number == TIMER && !is_on ? value | MASKED : value;
    apic.is_in_service &= number != END_OF_INTERRUPT;
    if (number == COMMAND) {
        CHECK(!apic.has_buffered_stores);
        apic.command = value;
    }
    if (number == START && apic.registers[TIMER] >> 17 != BY_DEADLINE) {
        CHECK(!value || apic.registers[DIVIDER] == 0xb);
        apic.started_at = apic.now;
        apic.fires_at = value && !(apic.registers[TIMER] & MASKED)
                            ? apic.now + (uint64_t)value * TICKS_PER_COUNT
                            : 0;
    }
}

uint32_t device_read(uint64_t address)
{
    CHECK(apic.mode == XAPIC);
    return read_register((address - APIC_ADDRESS) / 16);
}

/* It follows earlier stores, but a later write to an MSR may overtake it. */
void device_write(uint64_t address, uint32_t value)
{
    CHECK(apic.mode == XAPIC);
    apic.has_buffered_stores = false;
    write_register((address - APIC_ADDRESS) / 16, value);
    if (address == APIC_ADDRESS + COMMAND * 16ULL) {
        apic.target = apic.registers[TARGET] >> 24;
        apic.sending = 2;
    }
}

static void change_mode(enum mode mode)
{
    CHECK(mode == apic.mode || (mode == DISABLED && !apic.is_locked) ||
          (mode == XAPIC && apic.mode == DISABLED) ||
          (mode == X2APIC && apic.mode == XAPIC && apic.has_x2apic));
    if (mode == DISABLED)
        memset(apic.registers, 0, sizeof apic.registers);
    apic.mode = mode;
}

uint64_t msr_read(uint32_t msr)
{
    if (msr == 0x1b)
        return BASE | apic.mode << 10;
    if (msr == 0x3b)
        return apic.adjustment;
    if (msr == 0x1a0) {
        CHECK(!apic.is_amd);
        return apic.switches;
    }
    if (msr == 0x10a)
        return (uint64_t)apic.is_locked << 21;
    if (msr == 0xbd && apic.is_locked)
        return 1;
    CHECK(apic.mode == X2APIC);
    return read_register(msr - 0x800);
}

/* A failed check is a general-protection fault, or a lost store. */
void msr_write(uint32_t msr, uint64_t value)
{
    if (msr == 0x1b) {
        CHECK((value & ~0xc00ULL) == BASE);
        change_mode(value >> 10 & 3);
    } else if (msr == 0x3b) {
        apic.adjustment = value;
    } else if (msr == 0x1a0) {
        apic.switches = value;
    } else if (msr == 0x6e0) {
        CHECK(apic.has_deadline);
        if (apic.timer_mode == BY_DEADLINE && !(apic.registers[TIMER] & MASKED))
            apic.fires_at = value;
    } else {
        CHECK(apic.mode == X2APIC && msr != 0x800 + TARGET);
        CHECK(msr == 0x800 + COMMAND ? !(value & 1 << 12) : !(value >> 32));
        CHECK(msr != 0x800 + END_OF_INTERRUPT || !value);
        write_register(msr - 0x800, value);
        apic.target = value >> 32;
    }
}
