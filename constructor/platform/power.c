#include "constructor/platform/power.h"

#include "constructor/platform/console/console.h"
#include "constructor/platform/console/screen.h"
#include "constructor/platform/firmware.h"
#include "constructor/platform/options.h"
#include "constructor/platform/sleep_types.h"
#include "constructor/state/image.h"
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
    /* Wake status and the fixed events. Writing a one clears each. */
    STATUS_ALL = 0xc731,
    /* The same in the registers of reduced hardware. */
    REDUCED_TYPE_SHIFT = 2,
    REDUCED_SLEEP = 1 << 5,
    REDUCED_HAS_WOKEN = 1 << 7,
};

/* The writes that the kernel makes after its wait; 0 for none. */
struct last_writes {
    uint64_t clear_status; /* the power button may have been pressed meanwhile */
    uint64_t sleep[2];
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

static void write_port(uint16_t port, uint8_t bytes, uint32_t value)
{
    kernel_call(SYS_PORT_WRITE, BOOT_SLOT_PORTS, port, bytes, value);
}

/* Only now, so that until the end the firmware looks after the power button. */
static void enter_acpi_mode(uint16_t control)
{
    uint64_t deadline = __builtin_ia32_rdtsc() + PATIENCE_SECONDS * boot->ticks_per_second;

    if (read_control(control) & CONTROL_ACPI_IS_ON || !fadt.command_port || !fadt.enable_command)
        return;
    write_port(fadt.command_port, 1, fadt.enable_command);
    while (!(read_control(control) & CONTROL_ACPI_IS_ON) && __builtin_ia32_rdtsc() < deadline)
        continue;
}

static uint64_t command_for(uint16_t port, uint8_t bytes, uint32_t value)
{
    return port ? port_command(port, bytes, value) : 0;
}

/* An event that is left pending would wake the machine at once. */
static void clear_events(int block)
{
    uint16_t fixed = acpi_port(fadt.wide_events[block], fadt.event_ports[block]);
    uint16_t general = acpi_port(fadt.wide_generals[block], fadt.general_ports[block]);
    /* Status bytes, and then as many that enable their events. */
    uint32_t count = general ? fadt.general_bytes[block] / 2 : 0;

    for (uint32_t i = 0; i < count; i++) {
        write_port(general + count + i, 1, 0);
        write_port(general + i, 1, UINT8_MAX);
    }
    if (fixed)
        write_port(fixed, 2, STATUS_ALL);
}

/* Some chipsets need the type in a write of its own. Returns the write that is to follow. */
static uint64_t set_sleep_type(uint16_t port, uint8_t type)
{
    if (!port)
        return 0;

    uint16_t control = (read_control(port) & ~CONTROL_SLEEP_BITS) | type << CONTROL_TYPE_SHIFT;
    write_port(port, 2, control);
    return port_command(port, 2, control | CONTROL_SLEEP);
}

static struct last_writes prepare_to_sleep(void)
{
    struct last_writes last = {0};

    if (fadt.flags & ACPI_HARDWARE_IS_REDUCED) {
        last.clear_status = command_for(acpi_port(fadt.sleep_status, 0), 1, REDUCED_HAS_WOKEN);
        last.sleep[0] = command_for(acpi_port(fadt.sleep_control, 0), 1,
                                    REDUCED_SLEEP | types[0] << REDUCED_TYPE_SHIFT);
        return last;
    }

    uint16_t first_control = acpi_port(fadt.wide_controls[0], fadt.control_ports[0]);
    if (!first_control)
        return last;
    enter_acpi_mode(first_control);
    for (int i = 0; i < 2; i++)
        clear_events(i);
    for (int i = 0; i < 2; i++)
        last.sleep[i] =
            set_sleep_type(acpi_port(fadt.wide_controls[i], fadt.control_ports[i]), types[i]);
    last.clear_status =
        command_for(acpi_port(fadt.wide_events[0], fadt.event_ports[0]), 2, STATUS_ALL);
    return last;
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
    struct last_writes last = has_types && !stays_on ? prepare_to_sleep() : (struct last_writes){0};
    uint64_t seconds = last.sleep[0] ? seconds_to_wait() : 0;

    if (seconds)
        console_report("powering off in %lu s; the boot option poweroff=never keeps the machine on",
                       seconds);
    else if (!last.sleep[0] && !stays_on && (boot->found.acpi_root || screen_is_open()))
        console_report("the firmware offers no way to power off that Janus knows");
    kernel_call(SYS_CORE_HALT, BOOT_SLOT_CORE, status, seconds * boot->ticks_per_second,
                last.clear_status, last.sleep[0], last.sleep[1]);
    __builtin_trap();
}
