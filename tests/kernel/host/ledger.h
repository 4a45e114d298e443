/* The test's own record of what system calls have made, and what must hold of it at all times. */
#pragma once

#include "kernel/objects/component.h"

enum {
    /* Among the flags of a mapping, where the kernel ignores it: the ledger does not fill it. */
    LEFT_UNTOUCHED = 1 << 11,
};

void ledger_start(const struct component *root);

/* For a call that succeeded. `slots` are its caller's. */
void ledger_note(uint64_t number, const uint64_t arguments[6], const struct capability *slots,
                 uint64_t result);

void ledger_check(void);

/* Whether another slot of any table names the same table, component or thread. */
bool ledger_has_copy(const struct capability *capability);
