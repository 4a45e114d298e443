/*
 * The runtime's x87 guard on a real unit. QEMU's has no stack overflow, and raises a pending
 * exception only at fwait.
 */
#include <janus/self.h>

#include "lib/runtime/crossing.h"
#include "tests/system/floats/spying.h"

struct janus_self janus_self = {.features = USES_LEGACY_STATE};

uintptr_t janus_libc_adopt_thread(void)
{
    janus_abort();
}

void janus_abort(void)
{
    __builtin_trap();
}

int main(void)
{
    static volatile long double one = 1;
    static volatile long double sum;

    sum = one / 3;
    uint64_t own = janus_float_environment();

    spoil_x87();
    janus_wipe_x87();
    if (x87_traces())
        return 1;
    spoil_x87();
    janus_set_float_environment(own);
    if (janus_float_environment() != own)
        return 2;
    sum = one + 0x1p-63L;
    return sum == 1 + 0x1p-63L ? 0 : 3;
}
