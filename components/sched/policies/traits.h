/* What the scheduler may assume of a shipped policy. A user's defines neither. */
#pragma once

#include <stdbool.h>

extern const bool policy_runs_highest_priority __attribute__((weak));
extern const bool policy_ignores_deadlines __attribute__((weak));

static inline bool policy_has(const bool *trait)
{
    return trait && *trait;
}
