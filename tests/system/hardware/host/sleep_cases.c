/* Powering off, with the registers that QEMU lacks: second blocks, and reduced hardware's. */
#include <setjmp.h>
#include <string.h>

#include "kernel/abi/syscall.h"
#include "tests/lib/libc/check.h"

static char writes[200];
static jmp_buf halted;

static void note(uint64_t port, uint64_t bytes, uint64_t value)
{
    size_t used = strlen(writes);

    CHECK(bytes == 1 || bytes == 2);
    (void)snprintf(writes + used, sizeof writes - used, bytes == 1 ? "%lx=%02lx " : "%lx=%04lx ",
                   port, value);
}

static long model_call(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                       uint64_t f)
{
    const uint64_t commands[] = {d, e, f};

    (void)a;
    if (number == SYS_PORT_READ)
        return 0x1c01; /* in ACPI mode, with an old type */
    if (number == SYS_PORT_WRITE) {
        note(b, c, d);
        return 0;
    }
    CHECK(number == SYS_CORE_HALT);
    for (int i = 0; i < 3; i++) {
        if (commands[i])
            note((uint16_t)commands[i], commands[i] >> 16 & 0xff, commands[i] >> 32);
    }
    longjmp(halted, 1);
}

#define kernel_call6 model_call
#include "constructor/platform/power.c" // NOLINT(bugprone-suspicious-include)

static const struct boot_info boot_info;
const struct boot_info *boot = &boot_info;

/* By the offsets in the specification. */
static uint8_t table[268];

bool screen_is_open(void)
{
    return false;
}

long options_read_seconds(const char *value)
{
    return strtol(value, NULL, 10);
}

void console_report(const char *format, ...)
{
    puts(format);
}

static const char *power_off(void)
{
    memcpy(&fadt, table, sizeof table);
    types[0] = 5, types[1] = 2, has_types = true;
    writes[0] = 0;
    if (!setjmp(halted))
        power_halt(0);
    memset(table, 0, sizeof table);
    return writes;
}

static void set_wide_port(size_t offset, uint8_t port)
{
    table[offset] = ACPI_SPACE_PORTS;
    table[offset + 4] = port;
}

static void both_blocks_are_cleared_and_typed_before_either_sleeps(void)
{
    const char *expected = "31=00 30=ff 10=c731 42=00 40=ff 43=00 41=ff 20=c731 "
                           "14=1401 24=0801 10=c731 14=3401 24=2801 ";
    const uint8_t ports[] = {0x10, 0x20, 0x14, 0x24, 0x30, 0x40};
    const uint8_t narrow[] = {56, 60, 64, 68, 80, 84};
    const uint8_t wide[] = {148, 160, 172, 184, 220, 232};

    for (int is_wide = 0; is_wide < 2; is_wide++) {
        for (size_t i = 0; i < sizeof ports; i++) {
            table[narrow[i]] = is_wide ? 0x99 : ports[i];
            set_wide_port(wide[i], is_wide ? ports[i] : 0);
        }
        table[92] = 2, table[93] = 4;
        CHECK(strcmp(power_off(), expected) == 0);
    }
}

static void reduced_hardware_has_its_wake_status_cleared(void)
{
    table[114] = ACPI_HARDWARE_IS_REDUCED >> 16;
    table[56] = table[64] = 0x99;
    set_wide_port(244, 0x50);
    set_wide_port(256, 0x51);
    CHECK(strcmp(power_off(), "51=80 50=34 ") == 0);
}

int main(void)
{
    RUN(both_blocks_are_cleared_and_typed_before_either_sleeps);
    RUN(reduced_hardware_has_its_wake_status_cleared);
    return 0;
}
