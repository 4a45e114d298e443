/*
 * How tenants share a pool. Each can always have `reserved` items, and beyond those as many as it
 * leaves free. So the greediest ends up with half of the rest, and the next with a quarter.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h>

struct share {
    uint32_t reserved; /* for each tenant */
    uint32_t free;     /* of those that are reserved for nobody */
};

/* Reserves up to half of the pool, or more if only that gives each tenant one. */
static inline struct share share_divide(uint32_t items, uint32_t tenants, uint32_t most_reserved)
{
    uint32_t reserved = MIN(items / 2 / MAX(tenants, 1), most_reserved);

    reserved += reserved == 0 && tenants > 0 && items >= tenants;
    return (struct share){reserved, items - reserved * tenants};
}

static inline bool share_allows(const struct share *share, uint32_t held)
{
    return held < share->reserved + share->free;
}

static inline void share_take(struct share *share, uint32_t *held)
{
    share->free -= (*held)++ >= share->reserved;
}

static inline void share_return(struct share *share, uint32_t *held)
{
    share->free += --*held >= share->reserved;
}
