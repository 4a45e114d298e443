#include "constructor/platform/device/bell.h"

#include <interfaces/sched_admin.h>
#include <interfaces/sched_wait.h>

#include "constructor/platform/device/access.h"
#include "constructor/platform/ioapic.h"
#include "kernel/abi/syscall.h"

/* A 16550. */
enum {
    DATA_PORT = 0x2f8,
    INTERRUPTS_PORT = DATA_PORT + 1,
    MODEM_PORT = DATA_PORT + 4,
    STATUS_PORT = DATA_PORT + 5,
    ISA_INPUT = 3,
    INTERRUPT_ON_DATA = 1 << 0,
    MODEM_PASSES_INTERRUPTS = 1 << 3,
    STATUS_HAS_DATA = 1 << 0,
};

static uint8_t read_port(uint16_t port)
{
    return kernel_call(SYS_PORT_READ, BOOT_SLOT_PORTS, port, 1);
}

static void write_port(uint16_t port, uint8_t value)
{
    kernel_call(SYS_PORT_WRITE, BOOT_SLOT_PORTS, port, 1, value);
}

void bell_open(void)
{
    const uint64_t message = device_line_message(BELL_LINE);

    janus_lock(&constructor_lock);
    sched_admin_interrupt_grant(BELL_LINE, CONSTRUCTOR_IDENTITY);
    ioapic_route(ISA_INPUT, message >> 32, (uint32_t)message);
    janus_unlock(&constructor_lock);
    write_port(MODEM_PORT, MODEM_PASSES_INTERRUPTS);
    write_port(INTERRUPTS_PORT, INTERRUPT_ON_DATA);
}

void bell_await(void)
{
    while (!(read_port(STATUS_PORT) & STATUS_HAS_DATA))
        sched_wait_interrupt(BELL_LINE, JANUS_FOREVER, 0);
    read_port(DATA_PORT);
}

void bell_ring(void)
{
    write_port(DATA_PORT, 0);
}
