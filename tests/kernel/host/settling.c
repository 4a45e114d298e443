#include "settling.h"

static bool (*expected)(void);
static bool held_meanwhile;

static void look(void)
{
    held_meanwhile = expected && expected();
}

void expect_settling(bool (*condition)(void))
{
    expected = condition;
    held_meanwhile = false;
    meanwhile = look;
    other_registers.rip = IN_CALLGATE;
    other_hardware.flushes = 0;
}

void check_settled(void)
{
    CHECK(held_meanwhile);
    CHECK(other_hardware.flushes == 1 && !other_core.must_settle);
    CHECK(other_registers.rip != IN_CALLGATE);
    CHECK(!core.must_settle && !hardware.is_pending[VECTOR_SETTLE]);
}
