/* A priority and a deadline in one word, which is what a thread inherits. Lower is more urgent. */
#pragma once

#include <janus.h>
#include <janus/policy.h>

enum {
    DEADLINE_BITS = 58, /* nine years of nanoseconds */
};

_Static_assert(POLICY_PRIORITIES == 1 << (64 - DEADLINE_BITS), "a priority takes the other bits");

#define NO_DEADLINE ((1ULL << DEADLINE_BITS) - 1)
#define NO_URGENCY UINT64_MAX

static inline uint64_t urgency_of(uint32_t priority, uint64_t deadline)
{
    return (uint64_t)(POLICY_PRIORITIES - 1 - priority) << DEADLINE_BITS |
           (deadline < NO_DEADLINE ? deadline : NO_DEADLINE);
}

static inline uint32_t urgency_priority(uint64_t urgency)
{
    return ~urgency >> DEADLINE_BITS;
}

static inline uint64_t urgency_deadline(uint64_t urgency)
{
    /* NO_DEADLINE wraps round, and so becomes JANUS_FOREVER. */
    return ((urgency + 1) & NO_DEADLINE) - 1;
}

static inline uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}
