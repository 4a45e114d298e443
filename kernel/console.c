#include "kernel/console.h"

#include "kernel/abi/fault.h"
#include "kernel/cores.h"
#include "kernel/machine.h"
#include "kernel/x86/clock.h"
#include "kernel/x86/cpu.h"
#include "kernel/x86/ports.h"
#include "lib/firmware/serial.h"

enum {
    QEMU_STATUS_PORT = 0xe9,
    QEMU_EXIT_PORT = 0xf4,
};

enum {
    EIGHT_BITS = 0x03, /* with no parity and 1 stop bit */
    DIVISOR_ACCESS = 0x80,
};

/* A panic is written over the screen's top rows, which hold its oldest lines. */
static volatile uint8_t *screen_memory;
static uint64_t cursor;

void console_init(void)
{
    port_write(SERIAL_LINE_CONTROL, 1, DIVISOR_ACCESS); /* through the first two ports */
    port_write(SERIAL_DATA, 1, 1);                      /* 115200 baud */
    port_write(SERIAL_INTERRUPT_ENABLE, 1, 0);
    port_write(SERIAL_LINE_CONTROL, 1, EIGHT_BITS);
    port_write(SERIAL_INTERRUPT_ENABLE, 1, 0);
    port_write(SERIAL_FIFO_CONTROL, 1, 0x07);
    port_write(SERIAL_MODEM_CONTROL, 1, 0x03);
    if (port_read(SERIAL_LINE_CONTROL, 1) != EIGHT_BITS)
        machine.features |= MACHINE_LACKS_SERIAL;
}

static void await_status(uint8_t status)
{
    while (!machine_has(MACHINE_LACKS_SERIAL) && !(port_read(SERIAL_LINE_STATUS, 1) & status))
        continue;
}

static void show(char character)
{
    const struct screen *screen = &machine.found.screen;

    if (screen_memory && cursor / screen->columns < screen->rows)
        screen_draw(screen, screen_memory, cursor / screen->columns, cursor % screen->columns,
                    character, true);
    cursor++;
}

static void put(char character)
{
    if (character >= ' ')
        show(character);
    while (character == '\n' && screen_memory && cursor % machine.found.screen.columns)
        show(' ');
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

void halt(uint8_t status, struct farewell farewell)
{
    await_status(SERIAL_STATUS_ALL_SENT);
    if (option_is(machine.found.options, "exit", "qemu")) {
        port_write(QEMU_STATUS_PORT, 1, status);
        port_write(QEMU_EXIT_PORT, 1, 0);
    }
    cores_stop_others();
    for (uint64_t start = clock_ticks(); clock_ticks() - start < farewell.delay_ticks;)
        __builtin_ia32_pause();
    for (int i = 0; i < 3; i++) {
        uint64_t command = farewell.port_commands[i];

        if (command)
            port_write(command, (uint8_t)(command >> 16), command >> 32);
    }
    cpu_stop();
}

static void begin_panic(const char *reason)
{
    const struct screen *screen = &machine.found.screen;

    /* First, so that no other core scrolls the message away. */
    cores_stop_others();
    if (screen->bytes)
        screen_memory = paging_window(screen->address, screen->bytes);
    put_text("\r\njanus: kernel: cannot go on: ");
    put_text(reason);
}

void panic(const char *reason)
{
    begin_panic(reason);
    put_text("\r\n");
    halt(STATUS_FAULT, (struct farewell){0});
}

void panic_at(const char *reason, uint64_t cause, uint64_t ip, uint64_t address)
{
    begin_panic(reason);
    put_number(": exception 0x", cause);
    put_number(" at 0x", ip);
    put_number(", address 0x", address);
    put_text("\r\n");
    halt(STATUS_FAULT, (struct farewell){0});
}
