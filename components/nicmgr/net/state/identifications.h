/*
 * A peer reassembles by identification, and all tenants have one source address. So a number goes
 * to another tenant only when no fragment that bore it can be left anywhere. About half of the
 * numbers are divided among the tenants for good, and the others are lent, in blocks, to those that
 * use up their own. No operation costs more as tenants are added.
 */
#pragma once

#include "../wire/platform.h"

/* A datagram's fragments must all be sent within this time of taking its number. */
#define IDENTIFICATION_USE_TIME (30 * SECOND)

/* One tenant's. It starts as zeros. */
struct identifications {
    struct id_block *oldest, *newest; /* of those that it has borrowed and still uses */
    struct id_block *current;         /* NULL while it uses its own numbers */
    uint64_t own_rested_at;           /* when their last use will be harmless */
    uint64_t own_turn;                /* among the ranges that it has begun */
    uint32_t next, end;               /* in the current range */
    uint16_t used_blocks;
    uint16_t resting_blocks; /* that it has stopped using, so that others get them */
};

/* Returns false if there is no memory for the blocks. */
bool identifications_divide(uint32_t tenants);

/* How much memory that takes. */
size_t identifications_bytes(uint32_t tenants);

/* For the tenant of that index. */
uint16_t identification_take(struct identifications *ids, uint32_t index, uint64_t now);
