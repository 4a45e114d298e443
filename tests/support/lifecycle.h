/* For test programs that have the control grant. */
#pragma once

#include <interfaces/control.h>

#include "tests/lib/libc/check.h"

/* Returns when it is ready. */
static inline void create(uint32_t component)
{
    CHECK(control_create(component) == 0 && control_await_ready(component, JANUS_FOREVER) == 0);
}

/* Returns its status. */
static inline uint8_t await_gone(uint32_t component)
{
    uint8_t status = 0;

    CHECK(control_await_gone(component, JANUS_FOREVER, &status) == 0);
    return status;
}
