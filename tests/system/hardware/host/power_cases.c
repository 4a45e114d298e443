/* The forms of ACPI's byte code that say how to power off. QEMU's has only zeros. */
#include <string.h>

#include "constructor/platform/sleep_types.h"
#include "tests/lib/libc/check.h"

#define TYPES_IN(code) types_in(code, sizeof(code) - 1)

/* Both as octal digits, or -1. The table ends where its allocation does. */
static int types_in(const char *code, size_t bytes)
{
    struct acpi_table *table = calloc(1, sizeof *table + bytes);
    uint8_t types[2];

    table->bytes = sizeof *table + bytes;
    memcpy(table->body, code, bytes);
    bool is_found = sleep_types_find(table, types);
    free(table);
    return is_found ? types[0] << 3 | types[1] : -1;
}

static void each_encoding_of_the_package_is_read(void)
{
    CHECK(TYPES_IN("\x08_S5_\x12\x07\x04\x0a\x07\x00\x00\x00") == 070);
    CHECK(TYPES_IN("\x08\\_S5_\x12\x05\x02\x01\x0a\x05") == 015);
    CHECK(TYPES_IN("\x08_S5_\x12\x4b\x00\x02\x0b\x05\x00\x0c\x06\x00\x00\x00") == 056);
    CHECK(TYPES_IN("\x08_S5_\x12\x05\x01\x0b\x05\x03") == 053);
}

static void other_uses_of_the_name_are_passed_over(void)
{
    CHECK(TYPES_IN("\x14\x06_S5_\x12\x04\x02\x01\x01") == -1);
    CHECK(TYPES_IN("\x08_S5_\x12\x0a\x02SLPASLPB") == -1);
    CHECK(TYPES_IN("\x08_S5_\x12\x02\x00\x01\x01") == -1);
    CHECK(TYPES_IN("\x08_S4_\x12\x04\x02\x01\x01\x08\x08_S5_\x12\x04\x02\x00\x01") == 001);
}

static void a_table_that_is_cut_short_gives_nothing(void)
{
    const char code[] = "\x08\\_S5_\x12\x4b\x00\x02\x0b\x05\x00\x0c\x06\x00\x00\x00";

    for (size_t bytes = 0; bytes < sizeof code - 1; bytes++)
        CHECK(types_in(code, bytes) == -1);
}

int main(void)
{
    RUN(each_encoding_of_the_package_is_read);
    RUN(other_uses_of_the_name_are_passed_over);
    RUN(a_table_that_is_cut_short_gives_nothing);
    return 0;
}
