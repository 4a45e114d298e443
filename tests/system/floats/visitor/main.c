/* A hostile client of a server that uses the x87 unit, and of one that does so only in printf. */
#include <interfaces/halver.h>
#include <interfaces/lender.h>

#include "tests/lib/libc/check.h"
#include "tests/system/floats/spying.h"

static void a_servers_printf_is_right_and_leaves_nothing(void)
{
    for (int i = 0; i < 2; i++) {
        spoil_x87();
        CHECK(lender_print() == 0);
        CHECK(x87_traces() == 0);
    }
}

static void a_servers_arithmetic_is_right_and_leaves_nothing(void)
{
    spoil_x87();
    CHECK(halver_halve() == 0);
    CHECK(x87_traces() == 0);
}

int main(void)
{
    RUN(a_servers_arithmetic_is_right_and_leaves_nothing);
    RUN(a_servers_printf_is_right_and_leaves_nothing);
}
