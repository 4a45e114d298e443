/* What the scheduler and the shipped policies agree on, beyond <janus/policy.h>. */
#pragma once

#include <stdbool.h>

enum policy_placement {
    POLICY_LAST,
    POLICY_FIRST_OF_TEAM,
    POLICY_FIRST,
};

/* A user's policy defines neither. */
extern const bool policy_runs_highest_priority __attribute__((weak));
extern const bool policy_ignores_deadlines __attribute__((weak));

static inline bool policy_has(const bool *trait)
{
    return trait && *trait;
}
