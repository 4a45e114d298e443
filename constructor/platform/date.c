#include "constructor/platform/date.h"

#include <stdbool.h>

#include "kernel/abi/boot.h"
#include "kernel/abi/syscall.h"

enum {
    INDEX_PORT = 0x70,
    DATA_PORT = 0x71,
    ATTEMPTS = 10000,
};

enum clock_register {
    SECOND = 0,
    MINUTE = 2,
    HOUR = 4,
    DAY = 7,
    MONTH = 8,
    YEAR = 9,
    STATUS = 10,
    FORMAT = 11,
};

enum {
    STATUS_UPDATING = 1 << 7,
    FORMAT_24_HOURS = 1 << 1,
    FORMAT_BINARY = 1 << 2,
    HOUR_AFTERNOON = 1 << 7,
};

static unsigned read_register(enum clock_register index)
{
    kernel_call(SYS_PORT_WRITE, BOOT_SLOT_PORTS, INDEX_PORT, 1, index);
    return kernel_call(SYS_PORT_READ, BOOT_SLOT_PORTS, DATA_PORT, 1);
}

static unsigned decode(unsigned value, unsigned format)
{
    return format & FORMAT_BINARY ? value : (value >> 4) * 10 + (value & 15);
}

/* For the years 2000 to 2099, in which every fourth is a leap year. */
static uint64_t days_since_1970(unsigned year, unsigned month, unsigned day)
{
    static const uint16_t before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    unsigned leap_days = (year - 1969) / 4 + (year % 4 == 0 && month > 2);

    return (year - 1970) * 365ULL + leap_days + before[(month + 11) % 12] + day - 1;
}

static uint64_t read_once(void)
{
    unsigned format = read_register(FORMAT);
    unsigned raw_hour = read_register(HOUR);
    uint64_t hour = decode(raw_hour & ~HOUR_AFTERNOON, format);
    unsigned month = decode(read_register(MONTH), format);
    unsigned day = decode(read_register(DAY), format);
    uint64_t days = days_since_1970(2000 + decode(read_register(YEAR), format), month, day);

    if (month < 1 || month > 12 || day < 1 || day > 31)
        return 0;
    if (!(format & FORMAT_24_HOURS))
        hour = hour % 12 + (raw_hour & HOUR_AFTERNOON ? 12 : 0);
    return ((days * 24 + hour) * 60 + decode(read_register(MINUTE), format)) * 60 +
           decode(read_register(SECOND), format);
}

uint64_t date_read_unix_seconds(void)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (read_register(STATUS) & STATUS_UPDATING)
            continue;
        /* Two readings agree only if no update fell within either. */
        uint64_t seconds = read_once();
        if (seconds == read_once())
            return seconds;
    }
    return 0;
}
