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
    APIC_COMMAND = 0x300,
    APIC_COMMAND_TARGET = 0x310,
    APIC_TIMER = 0x320,
    APIC_LINT0 = 0x350,
    APIC_TIMER_START = 0x380,
    APIC_TIMER_NOW = 0x390,
    APIC_TIMER_DIVIDER = 0x3e0,
};

enum {
    BASE_X2APIC = 1 << 10,
    BASE_ENABLED = 1 << 11,
    SPURIOUS_ENABLED = 1 << 8,
    MASKED = 1 << 16,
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

static volatile uint32_t *apic(enum apic_register offset)
{
    return (volatile uint32_t *)(APIC_ADDRESS + offset);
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
    *apic(APIC_TIMER_START) = UINT32_MAX;
}

static uint32_t read_countdown(void)
{
    return *apic(APIC_TIMER_NOW);
}

void apic_enable(void)
{
    uint64_t base = msr_read(MSR_APIC_BASE);

    if (base & BASE_X2APIC)
        panic("the firmware left the interrupt controller in x2APIC mode; turn that off");
    msr_write(MSR_APIC_BASE, base | BASE_ENABLED);
    *apic(APIC_SPURIOUS) = SPURIOUS_ENABLED | VECTOR_SPURIOUS;
    *apic(APIC_TASK_PRIORITY) = 0;
    *apic(APIC_LINT0) = MASKED;
    *apic(APIC_TIMER_DIVIDER) = DIVIDE_BY_ONE;
    *apic(APIC_TIMER_START) = 0;
    *apic(APIC_TIMER) = VECTOR_FIRST_LINE + LINE_TIMER;
}

void apic_init(struct memory *memory)
{
    uint64_t base = msr_read(MSR_APIC_BASE);

    machine.apic_frame = (base & PAGE_ADDRESS) / PAGE_BYTES;
    paging_map_kernel(APIC_ADDRESS, base & PAGE_ADDRESS, 1, PAGE_UNCACHED, memory);

    silence_pic(0x20, VECTOR_LEGACY_PIC, 4);
    silence_pic(0xa0, VECTOR_LEGACY_PIC + PIC_VECTORS / 2, 2);
    apic_enable();
    *apic(APIC_TIMER) = MASKED | (VECTOR_FIRST_LINE + LINE_TIMER);

    /* Rounded up: a timer that fires early costs a second interrupt. */
    struct rate rate = clock_compare(start_countdown, read_countdown, 1 << 20);
    if (!rate.ticks)
        panic("the local APIC's timer does not count");
    counts_per_tick = (rate.counts << 32) / rate.ticks + 1;
    apic_enable();
}

static void send(uint32_t apic_id, uint32_t command)
{
    /* The target must see all earlier stores. The register is uncached, so the CPU keeps them in
       order, and only the compiler needs telling. */
    __asm__ volatile("" : : : "memory");
    while (*apic(APIC_COMMAND) & COMMAND_IS_PENDING)
        __builtin_ia32_pause();
    *apic(APIC_COMMAND_TARGET) = apic_id << 24;
    *apic(APIC_COMMAND) = COMMAND_ASSERT | command;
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

void apic_acknowledge(unsigned vector)
{
    if (vector != VECTOR_SPURIOUS && vector >= VECTOR_LEGACY_PIC + PIC_VECTORS)
        *apic(APIC_END_OF_INTERRUPT) = 0;
}

void apic_set_timer(uint64_t deadline)
{
    uint64_t now = clock_ticks();
    unsigned __int128 counts =
        deadline > now ? (unsigned __int128)(deadline - now) * counts_per_tick >> 32 : 0;

    /* Zero would stop the timer. */
    *apic(APIC_TIMER_START) = counts < UINT32_MAX ? (uint32_t)counts + 1 : UINT32_MAX;
}

uint32_t apic_message_address(void)
{
    return MESSAGE_ADDRESS | *apic(APIC_ID) >> 24 << 12;
}
