#include "constructor/power.h"

#include "constructor/console.h"
#include "constructor/firmware.h"
#include "constructor/image.h"
#include "constructor/options.h"
#include "constructor/screen.h"
#include "constructor/sleep_types.h"
#include "kernel/abi/syscall.h"

enum {
    /* Time to read the screen. What went to the serial port is kept at its other end. */
    SECONDS_WITH_SCREEN = 30,
    PATIENCE_SECONDS = 3,
};

enum {
    CONTROL_ACPI_IS_ON = 1 << 0,
    CONTROL_TYPE_SHIFT = 10,
    CONTROL_SLEEP = 1 << 13,
    CONTROL_SLEEP_BITS = CONTROL_SLEEP | 7 << CONTROL_TYPE_SHIFT,
    /* The same in the one register of reduced hardware. */
    REDUCED_TYPE_SHIFT = 2,
    REDUCED_SLEEP = 1 << 5,
};

static struct acpi_fadt fadt;
static uint8_t types[2];
static bool has_types;

/* Then the kernel ends QEMU itself. */
static bool is_under_janus_run(void)
{
    return option_is(boot->found.options, "exit", "qemu");
}

void power_prepare(void)
{
    uint64_t place = 0;

    if (is_under_janus_run())
        return;
    fadt = acpi_read_fadt(firmware_table("FACP"));
    const struct acpi_table *table =
        firmware_table_at(fadt.wide_dsdt ? fadt.wide_dsdt : fadt.dsdt, "DSDT");

    do
        has_types = table && sleep_types_find(table, types);
    while (!has_types && (table = firmware_next_table("SSDT", &place)));
}

static uint16_t read_control(uint16_t port)
{
    return kernel_call(SYS_PORT_READ, BOOT_SLOT_PORTS, port, 2);
}

/* Only now, so that until the end the firmware looks after the power button. */
static void enter_acpi_mode(uint16_t control)
{
    uint64_t deadline = __builtin_ia32_rdtsc() + PATIENCE_SECONDS * boot->ticks_per_second;

    if (read_control(control) & CONTROL_ACPI_IS_ON || !fadt.command_port || !fadt.enable_command)
        return;
    kernel_call(SYS_PORT_WRITE, BOOT_SLOT_PORTS, fadt.command_port, 1, fadt.enable_command);
    while (!(read_control(control) & CONTROL_ACPI_IS_ON) && __builtin_ia32_rdtsc() < deadline)
        continue;
}

static void make_commands(uint64_t commands[2])
{
    if (fadt.flags & ACPI_HARDWARE_IS_REDUCED) {
        uint16_t port = acpi_port(fadt.sleep_control, 0);

        if (port)
            commands[0] = port_command(port, 1, REDUCED_SLEEP | types[0] << REDUCED_TYPE_SHIFT);
        return;
    }
    for (int i = 0; i < 2; i++) {
        uint16_t port = acpi_port(fadt.wide_controls[i], fadt.control_ports[i]);

        if (!port)
            return;
        if (i == 0)
            enter_acpi_mode(port);
        commands[i] = port_command(port, 2,
                                   (read_control(port) & ~CONTROL_SLEEP_BITS) | CONTROL_SLEEP |
                                       types[i] << CONTROL_TYPE_SHIFT);
    }
}

static uint64_t seconds_to_wait(void)
{
    const char *value = option_value(boot->found.options, "poweroff");
    long seconds = value ? options_read_seconds(value) : -1;

    if (seconds >= 0)
        return seconds;
    return screen_is_open() ? SECONDS_WITH_SCREEN : 0;
}

void power_halt(uint8_t status)
{
    bool stays_on = is_under_janus_run() || option_is(boot->found.options, "poweroff", "never");
    uint64_t commands[2] = {0};

    if (has_types && !stays_on)
        make_commands(commands);
    uint64_t seconds = commands[0] ? seconds_to_wait() : 0;
    if (seconds)
        console_say_held(
            "powering off in %lu s; the boot option poweroff=never keeps the machine on", seconds);
    else if (!commands[0] && !stays_on && (boot->found.acpi_root || screen_is_open()))
        console_say_held("the firmware offers no way to power off that Janus knows");
    kernel_call(SYS_CORE_HALT, BOOT_SLOT_CORE, status, seconds * boot->ticks_per_second,
                commands[0], commands[1]);
    __builtin_trap();
}
