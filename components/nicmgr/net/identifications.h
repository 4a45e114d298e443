/*
 * A peer reassembles by identification, and all tenants have one source address. So a number goes
 * to another tenant only when no fragment that bore it can be left anywhere. Half of the numbers
 * are divided among the tenants for good, and the others are lent to those that use up their own.
 */
#pragma once

#include "platform.h"

/* A datagram's fragments must all be sent within this time of taking its number. */
#define IDENTIFICATION_USE_TIME (30 * SECOND)

struct id_range {
    const struct identifications *holder;
    uint64_t rested_at; /* when its last use will be harmless */
    uint64_t turn;      /* among the ranges that its holder has begun */
};

/* One tenant's. It starts as zeros. */
struct identifications {
    struct id_range own;
    struct id_range *current;
    uint32_t next, end; /* in the current range */
};

/* For the tenant of that index, among `tenants`. */
uint16_t identification_take(struct identifications *ids, uint32_t index, uint32_t tenants,
                             uint64_t now);
