#include "kernel/console.h"

#include "kernel/abi/fault.h"
#include "kernel/abi/serial.h"
#include "kernel/cores.h"
#include "kernel/machine.h"
#include "kernel/x86/cpu.h"
#include "kernel/x86/ports.h"

enum {
    QEMU_STATUS_PORT = 0xe9,
    QEMU_EXIT_PORT = 0xf4,
};

void console_init(void)
{
    port_write(SERIAL_INTERRUPT_ENABLE, 1, 0);
    port_write(SERIAL_LINE_CONTROL, 1, 0x80); /* the first two ports now take the divisor */
    port_write(SERIAL_DATA, 1, 1);            /* 115200 baud */
    port_write(SERIAL_INTERRUPT_ENABLE, 1, 0);
    port_write(SERIAL_LINE_CONTROL, 1, 0x03); /* 8 bits, no parity, 1 stop bit */
    port_write(SERIAL_FIFO_CONTROL, 1, 0x07);
    port_write(SERIAL_MODEM_CONTROL, 1, 0x03);
}

static void await_status(uint8_t status)
{
    while (!(port_read(SERIAL_LINE_STATUS, 1) & status))
        continue;
}

static void put(char character)
{
    await_status(SERIAL_STATUS_FIFO_EMPTY);
    port_write(SERIAL_DATA, 1, character);
}

static void put_text(const char *text)
{
    while (*text)
        put(*text++);
}

static void put_number(const char *label, uint64_t value)
{
    put_text(label);
    for (int shift = value ? (63 - __builtin_clzll(value)) & ~3 : 0; shift >= 0; shift -= 4)
        put("0123456789abcdef"[value >> shift & 15]);
}

void halt(uint8_t status)
{
    await_status(SERIAL_STATUS_ALL_SENT);
    if (machine.exits_through_qemu) {
        port_write(QEMU_STATUS_PORT, 1, status);
        port_write(QEMU_EXIT_PORT, 1, 0);
    }
    cores_stop_all();
}

static void begin_panic(const char *reason)
{
    put_text("\r\njanus: kernel: cannot go on: ");
    put_text(reason);
}

void panic(const char *reason)
{
    begin_panic(reason);
    put_text("\r\n");
    halt(STATUS_FAULT);
}

void panic_at(const char *reason, uint64_t cause, uint64_t ip, uint64_t address)
{
    begin_panic(reason);
    put_number(": exception 0x", cause);
    put_number(" at 0x", ip);
    put_number(", address 0x", address);
    put_text("\r\n");
    halt(STATUS_FAULT);
}
