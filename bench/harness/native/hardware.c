/* The devices of the runner's machine: a timer, a serial port on standard output, and a date. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "kernel/abi/fault.h"
#include "kernel/console.h"
#include "kernel/core.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/clock.h"
#include "lib/firmware/serial.h"
#include "process.h"

enum {
    SECOND = 1000000000,
    DATE_INDEX_PORT = 0x70,
    DATE_DATA_PORT = 0x71,
    DATE_IS_BINARY_WITH_24_HOURS = 6,
};

struct hardware hardware = {.deadline = UINT64_MAX};

static uint8_t date_index;
static struct tm date;

/* Both clocks at one moment: the host may take the CPU away between the two. */
static struct rate read_clocks(void)
{
    for (uint64_t slack = 1000;; slack++) {
        struct timespec time;
        uint64_t ticks = clock_ticks();

        clock_gettime(CLOCK_MONOTONIC_RAW, &time);
        if (clock_ticks() - ticks < slack)
            return (struct rate){time.tv_sec * SECOND + time.tv_nsec, ticks};
    }
}

void hardware_init(void)
{
    struct rate first = read_clocks();
    usleep(5000);
    struct rate last = read_clocks();
    time_t now = time(NULL);

    machine.ticks_per_second =
        (unsigned __int128)(last.ticks - first.ticks) * SECOND / (last.counts - first.counts);
    gmtime_r(&now, &date);
}

void cpu_prepare_user(uint32_t rights, uint64_t gs_base)
{
    hardware.rights = rights;
    hardware.gs_base = gs_base;
}

unsigned hardware_take_interrupt(void)
{
    unsigned vector = hardware.vector;

    hardware.vector = 0;
    if (vector || clock_ticks() < hardware.deadline)
        return vector;
    hardware.deadline = UINT64_MAX;
    return VECTOR_FIRST_LINE + LINE_TIMER;
}

struct timespec hardware_time_left(void)
{
    uint64_t now = clock_ticks();
    uint64_t ticks = hardware.deadline > now ? hardware.deadline - now : 0;

    if (ticks >= machine.ticks_per_second)
        return (struct timespec){.tv_sec = 1};
    return (struct timespec){.tv_nsec = ticks * SECOND / machine.ticks_per_second};
}

void cpu_wait_for_interrupt(void)
{
    struct registers registers = {.cs = KERNEL_CODE};

    while (!(registers.vector = hardware_take_interrupt())) {
        struct timespec left = hardware_time_left();

        if (hardware.deadline == UINT64_MAX)
            panic("every thread waits, and no timer is set");
        syscall(SYS_nanosleep, &left, NULL);
    }
    trap_handle(&registers);
}

void apic_set_timer(uint64_t deadline)
{
    hardware.deadline = deadline;
}

void apic_interrupt_core(uint32_t apic_id, unsigned vector)
{
    if (apic_id)
        panic("the runner runs threads only on the first core");
    hardware.vector = vector;
}

void apic_acknowledge(void)
{
}

bool apic_has_delivered(unsigned vector)
{
    (void)vector;
    return false;
}

uint32_t apic_message_address(void)
{
    panic("this machine has no device that could interrupt");
}

uint32_t port_read(uint16_t port, unsigned bytes)
{
    const uint8_t date_registers[16] = {[0] = date.tm_sec,
                                        [2] = date.tm_min,
                                        [4] = date.tm_hour,
                                        [7] = date.tm_mday,
                                        [8] = date.tm_mon + 1,
                                        [9] = date.tm_year % 100,
                                        [11] = DATE_IS_BINARY_WITH_24_HOURS};

    if (port == DATE_DATA_PORT)
        return date_registers[date_index % sizeof date_registers];
    /* To PCI this says that no device is there, and to the console that its port is ready. */
    return UINT32_MAX >> (32 - 8 * bytes);
}

void port_write(uint16_t port, unsigned bytes, uint32_t value)
{
    (void)bytes;
    if (port == DATE_INDEX_PORT)
        date_index = value;
    if (port == SERIAL_DATA && syscall(SYS_write, STDOUT_FILENO, &value, 1) < 0)
        fail("write the console");
}

void halt(uint8_t status, struct farewell farewell)
{
    (void)farewell;
    processes_end();
    exit(status);
}

void panic(const char *reason)
{
    printf("\njanus: kernel: cannot go on: %s\n", reason);
    halt(STATUS_FAULT, (struct farewell){0});
}

void panic_at(const char *reason, uint64_t cause, uint64_t ip, uint64_t address)
{
    printf("\njanus: kernel: exception 0x%lx at 0x%lx, address 0x%lx", cause, ip, address);
    panic(reason);
}
