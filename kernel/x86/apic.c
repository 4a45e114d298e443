#include "kernel/x86/apic.h"

#include "kernel/abi/events.h"
#include "kernel/console.h"
#include "kernel/x86/clock.h"
#include "kernel/x86/cpu.h"
#include "kernel/x86/ports.h"

enum apic_register {
    APIC_ID = 0x20,
    APIC_TASK_PRIORITY = 0x80,
    APIC_END_OF_INTERRUPT = 0xb0,
    APIC_SPURIOUS = 0xf0,
    APIC_IN_SERVICE = 0x100,
    APIC_COMMAND = 0x300,
    APIC_COMMAND_TARGET = 0x310,
    APIC_TIMER = 0x320,
    APIC_LINT0 = 0x350,
    APIC_TIMER_START = 0x380,
    APIC_TIMER_NOW = 0x390,
    APIC_TIMER_DIVIDER = 0x3e0,
};

enum {
    SPURIOUS_ENABLED = 1 << 8,
    MASKED = 1 << 16,
    TIMER_BY_DEADLINE = 2 << 17,
    TIMER_VECTOR = VECTOR_FIRST_LINE + LINE_TIMER,
    DIVIDE_BY_ONE = 0xb,
    MESSAGE_ADDRESS = 0xfee00000,
    PIC_VECTORS = 16,
};

enum {
    COMMAND_RESET = 5 << 8,
    COMMAND_START = 6 << 8,
    COMMAND_IS_PENDING = 1 << 12,
    COMMAND_ASSERT = 1 << 14,
};

/* Timer counts for each tick of the time stamp counter, times 2^32. */
static uint64_t counts_per_tick;

static uint32_t read_register(enum apic_register offset)
{
    return machine_has(MACHINE_USES_X2APIC) ? msr_read(MSR_X2APIC_FIRST + offset / 16)
                                            : device_read(APIC_ADDRESS + offset);
}

static void write_register(enum apic_register offset, uint64_t value)
{
    if (machine_has(MACHINE_USES_X2APIC))
        msr_write(MSR_X2APIC_FIRST + offset / 16, value);
    else
        device_write(APIC_ADDRESS + offset, value);
}

/* The old controllers must first be moved off the exception vectors, where firmware leaves them. */
static void silence_pic(uint16_t port, uint8_t first_vector, uint8_t cascade)
{
    port_write(port, 1, 0x11);
    port_write(port + 1, 1, first_vector);
    port_write(port + 1, 1, cascade);
    port_write(port + 1, 1, 0x01);
    port_write(port + 1, 1, 0xff);
}

static void start_countdown(void)
{
    write_register(APIC_TIMER_START, UINT32_MAX);
}

static uint32_t read_countdown(void)
{
    return read_register(APIC_TIMER_NOW);
}

/* The modes form a ring that the CPU follows one way only: disabled, xAPIC, x2APIC, disabled. */
static void choose_mode(void)
{
    uint64_t base = msr_read(MSR_APIC_BASE);
    uint64_t disabled = base & ~(uint64_t)(APIC_IS_ENABLED | APIC_IS_X2APIC);

    if (base & APIC_IS_X2APIC && machine_has(MACHINE_USES_X2APIC))
        return;
    if (base & APIC_IS_X2APIC)
        msr_write(MSR_APIC_BASE, disabled);
    msr_write(MSR_APIC_BASE, disabled | APIC_IS_ENABLED);
    if (machine_has(MACHINE_USES_X2APIC))
        msr_write(MSR_APIC_BASE, disabled | APIC_IS_ENABLED | APIC_IS_X2APIC);
}

void apic_enable(void)
{
    choose_mode();
    /* First: until then no entry can be unmasked. */
    write_register(APIC_SPURIOUS, SPURIOUS_ENABLED | VECTOR_SPURIOUS);
    write_register(APIC_TASK_PRIORITY, 0);
    write_register(APIC_LINT0, MASKED);
    write_register(APIC_TIMER_DIVIDER, DIVIDE_BY_ONE);
    write_register(APIC_TIMER_START, 0);
    write_register(APIC_TIMER,
                   TIMER_VECTOR | (machine_has(MACHINE_USES_TSC_DEADLINE) ? TIMER_BY_DEADLINE : 0));
    /* A deadline could overtake that store, and would be ignored. */
    cpu_fence();
}

void apic_init(void)
{
    silence_pic(0x20, VECTOR_LEGACY_PIC, 4);
    silence_pic(0xa0, VECTOR_LEGACY_PIC + PIC_VECTORS / 2, 2);
    apic_enable();
    if (machine_has(MACHINE_USES_TSC_DEADLINE))
        return;

    write_register(APIC_TIMER, MASKED | TIMER_VECTOR);
    struct rate rate = clock_compare(start_countdown, read_countdown, 1 << 20);
    if (!rate.ticks)
        panic("the local APIC's timer does not count");
    /* Rounded up: a timer that fires early costs a second interrupt. */
    counts_per_tick = (rate.counts << 32) / rate.ticks + 1;
    apic_enable();
}

static void send(uint32_t apic_id, uint32_t command)
{
    if (machine_has(MACHINE_USES_X2APIC)) {
        /* Unlike other MSRs, and unlike xAPIC's uncached registers, these wait for no store. */
        cpu_fence();
        write_register(APIC_COMMAND, (uint64_t)apic_id << 32 | COMMAND_ASSERT | command);
        return;
    }
    while (read_register(APIC_COMMAND) & COMMAND_IS_PENDING)
        __builtin_ia32_pause();
    write_register(APIC_COMMAND_TARGET, apic_id << 24);
    write_register(APIC_COMMAND, COMMAND_ASSERT | command);
}

void apic_interrupt_core(uint32_t apic_id, unsigned vector)
{
    send(apic_id, vector);
}

void apic_reset_core(uint32_t apic_id)
{
    send(apic_id, COMMAND_RESET);
}

void apic_start_core(uint32_t apic_id, uint32_t frame)
{
    send(apic_id, COMMAND_START | frame);
}

/*
 * Handlers do not nest, so after a spurious interrupt this finds nothing in service and does
 * nothing. Leaving it out would block all interrupts if a device had really sent that vector.
 */
void apic_acknowledge(void)
{
    write_register(APIC_END_OF_INTERRUPT, 0);
}

bool apic_has_delivered(unsigned vector)
{
    return read_register(APIC_IN_SERVICE) >> vector & 1;
}

/* Either way, zero would stop the timer. */
void apic_set_timer(uint64_t deadline)
{
    if (machine_has(MACHINE_USES_TSC_DEADLINE)) {
        msr_write(MSR_TSC_DEADLINE, deadline ? deadline : 1);
        return;
    }
    uint64_t now = clock_ticks();
    unsigned __int128 counts =
        deadline > now ? (unsigned __int128)(deadline - now) * counts_per_tick >> 32 : 0;

    write_register(APIC_TIMER_START, counts < UINT32_MAX ? (uint32_t)counts + 1 : UINT32_MAX);
}

uint32_t apic_message_address(void)
{
    uint32_t id = read_register(APIC_ID);

    return MESSAGE_ADDRESS | (machine_has(MACHINE_USES_X2APIC) ? id : id >> 24) << 12;
}
