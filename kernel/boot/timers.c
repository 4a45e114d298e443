#include "kernel/boot/timers.h"

#include "kernel/console.h"
#include "kernel/machine.h"
#include "kernel/x86/acpi.h"
#include "kernel/x86/clock.h"
#include "kernel/x86/features.h"
#include "kernel/x86/paging.h"
#include "kernel/x86/ports.h"

enum {
    MEASUREMENTS_PER_SECOND = 50,
};

enum {
    HPET_PERIOD = 0x04, /* in femtoseconds */
    HPET_CONFIGURATION = 0x10,
    HPET_COUNTER = 0xf0,
    HPET_BYTES = 0x400,
    HPET_ENABLED = 1 << 0,
    HPET_LONGEST_PERIOD = 100000000,
    HPET_SHORTEST_PERIOD = 1000000, /* ours: its lower half must outlast a measurement */
};

enum {
    ACPI_TIMER_HZ = 3579545,
    ACPI_TIMER_MASK = (1 << 24) - 1, /* some have 32 bits */
};

enum {
    PIT_HZ = 1193182,
    PIT_CHANNEL_0 = 0x40, /* the one that needs no gate opened */
    PIT_COMMAND = 0x43,
    PIT_COUNT_DOWN_ONCE = 0x30,
    PIT_LATCH_STATUS_AND_COUNT = 0xc2,
    PIT_RAN_OUT = 1 << 7,
};

static uint64_t hpet;
static uint16_t acpi_timer;

/* These two count up and wrap around, so they are read as what is left of a turn from here. */
static uint32_t origin;

static void start_hpet(void)
{
    device_write(hpet + HPET_CONFIGURATION, device_read(hpet + HPET_CONFIGURATION) | HPET_ENABLED);
    origin = device_read(hpet + HPET_COUNTER);
}

static uint32_t read_hpet(void)
{
    return ~(device_read(hpet + HPET_COUNTER) - origin);
}

static void start_acpi_timer(void)
{
    origin = port_read(acpi_timer, 4);
}

static uint32_t read_acpi_timer(void)
{
    return ~(port_read(acpi_timer, 4) - origin) & ACPI_TIMER_MASK;
}

static void start_pit(void)
{
    port_write(PIT_COMMAND, 1, PIT_COUNT_DOWN_ONCE);
    port_write(PIT_CHANNEL_0, 1, 0xff);
    port_write(PIT_CHANNEL_0, 1, 0xff);
}

static uint32_t read_pit(void)
{
    port_write(PIT_COMMAND, 1, PIT_LATCH_STATUS_AND_COUNT);
    uint32_t status = port_read(PIT_CHANNEL_0, 1);
    uint32_t count = port_read(PIT_CHANNEL_0, 1);
    count |= port_read(PIT_CHANNEL_0, 1) << 8;
    return status & PIT_RAN_OUT ? 0 : count;
}

static bool measure(enum clock_source source, void (*start)(void), uint32_t (*read)(void),
                    uint64_t hertz)
{
    struct rate rate = clock_compare(start, read, hertz / MEASUREMENTS_PER_SECOND);

    machine.found.clock_source = source;
    machine.ticks_per_second = rate.ticks ? rate.ticks * hertz / rate.counts : 0;
    return machine.ticks_per_second;
}

static bool measure_by_hpet(void)
{
    uint64_t address = acpi_hpet_address();

    hpet = address ? (uint64_t)paging_window(address, HPET_BYTES) : 0;
    uint32_t period = hpet ? device_read(hpet + HPET_PERIOD) : 0;
    return period >= HPET_SHORTEST_PERIOD && period <= HPET_LONGEST_PERIOD &&
           measure(CLOCK_FROM_HPET, start_hpet, read_hpet, 1000000000000000 / period);
}

static bool measure_by_acpi_timer(void)
{
    acpi_timer = acpi_timer_port();
    return acpi_timer &&
           measure(CLOCK_FROM_ACPI_TIMER, start_acpi_timer, read_acpi_timer, ACPI_TIMER_HZ);
}

void timers_measure_clock(void)
{
    if (measure_by_hpet() || measure_by_acpi_timer() ||
        measure(CLOCK_FROM_PIT, start_pit, read_pit, PIT_HZ))
        return;
    machine.found.clock_source = CLOCK_FROM_CPUID;
    machine.ticks_per_second = features_ticks_per_second();
    if (!machine.ticks_per_second)
        panic(
            "the clock's rate is unknown: no HPET, ACPI timer or PIT counts, and CPUID is silent");
}
