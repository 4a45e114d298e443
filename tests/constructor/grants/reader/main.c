/* Reads its own lines back, and its own status. Without the grants it says how it was refused. */
#include <errno.h>
#include <interfaces/system_console.h>
#include <interfaces/system_status.h>
#include <janus.h>
#include <stdio.h>
#include <string.h>

#include "kernel/abi/layout.h"
#include "lib/runtime/reports.h"
#include "tests/lib/libc/check.h"

static struct console_piece piece;
static struct component_report report;

static long next(void)
{
    return system_console_next((uintptr_t)&piece, 0, 0);
}

static bool holds(const char *text)
{
    return piece.length == strlen(text) && !memcmp(piece.text, text, piece.length);
}

static void read_lines(void)
{
    CHECK(piece.is_from_janus && !piece.name[0]);
    while (next() == 0)
        CHECK(piece.is_from_janus);
    (void)fputs("in ", stderr);
    (void)fputs("parts\nunfinished", stderr);
    CHECK(next() == 0 && holds("in parts") && piece.ends_line && !piece.is_from_janus);
    CHECK(!strcmp(piece.name, "reader") && piece.writer == janus_find("reader"));
    CHECK(next() == 0 && holds("unfinished") && !piece.ends_line);
    CHECK(next() == -ETIMEDOUT);

    /* The journal has room for 1,024 lines, and one for each of the three components. */
    for (int i = 0; i < 1100; i++)
        printf("%d\n", i);
    CHECK(next() == 0 && piece.lines_lost == 73 && holds("73"));
    CHECK(next() == 0 && piece.lines_lost == 0 && holds("74"));
}

static void give_bad_addresses(void)
{
    const uint32_t own = janus_find("reader");

    CHECK(system_status_component(own, (uintptr_t)give_bad_addresses) == -EFAULT);
    CHECK(system_status_component(own, 0) == -EFAULT);
    /* In this address space, and writable. */
    for (uint32_t key = 1; key < KEY_COUNT; key++) {
        if (key != (uintptr_t)&report >> KEY_SHIFT)
            CHECK(system_status_component(own, key_base(key) + DEVICE_AREA + 2048) == -EFAULT);
    }
}

int main(void)
{
    const uint32_t own = janus_find("reader");
    uint64_t busy = 0;
    const long statuses[] = {next(), system_status_component(own, (uintptr_t)&report),
                             system_status_core(0, &busy)};

    if (statuses[0] || statuses[1] || statuses[2]) {
        printf("refused: %ld %ld %ld\n", statuses[0], statuses[1], statuses[2]);
        return 0;
    }
    read_lines();
    CHECK(!strcmp(report.name, "reader") && report.state == REPORTED_RUNNING);
    CHECK(report.cpu_nanoseconds > 0 && report.cpu_nanoseconds <= busy && busy < janus_now());
    CHECK(system_status_component(0, (uintptr_t)&report) == -ESRCH);
    CHECK(system_status_component(1 << 30, (uintptr_t)&report) == -ESRCH);
    CHECK(system_status_core(1, &busy) == -EINVAL);
    give_bad_addresses();
    puts("done");
}
