/*
 * The receive thread outranks the tenants, so a flood could keep them from ever running. A flood
 * soon fills their queues, or was never for them. So when half of a run of frames reaches no
 * tenant, the thread rests for as long as that run took, up to a limit.
 */
#pragma once

#include "wire/platform.h"

enum {
    THROTTLE_FRAMES = 64
};

#define THROTTLE_LONGEST_REST (2 * MILLISECOND)

struct throttle {
    uint64_t started_at;
    uint32_t frames;
    uint32_t delivered;
};

/* Counts a burst. Returns how long to rest, which is mostly 0. */
static inline uint64_t throttle_count(struct throttle *throttle, uint32_t frames,
                                      uint32_t delivered)
{
    throttle->frames += frames;
    throttle->delivered += delivered;
    if (throttle->frames < THROTTLE_FRAMES)
        return 0;

    uint64_t now = clock_now();
    uint64_t took = now > throttle->started_at ? now - throttle->started_at : 0;
    uint64_t rest = took < THROTTLE_LONGEST_REST ? took : THROTTLE_LONGEST_REST;
    if (throttle->delivered * 2 > throttle->frames)
        rest = 0;
    *throttle = (struct throttle){.started_at = now + rest};
    return rest;
}
