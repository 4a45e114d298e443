#include "identifications.h"

#include "tenants.h"

/* RFC 6864 takes two minutes for the longest life of a datagram. */
#define REST_TIME (IDENTIFICATION_USE_TIME + 120 * SECOND)

enum {
    DIVIDED_IDS = 1 << 15,
    BLOCK_IDS = 128,
    BLOCKS = (UINT16_MAX + 1 - DIVIDED_IDS) / BLOCK_IDS,
};

_Static_assert((int)MAX_TENANTS <= DIVIDED_IDS, "each tenant has a number of its own");

static struct id_range blocks[BLOCKS];

static bool holds(const struct identifications *ids, const struct id_range *block, uint64_t now)
{
    return block->holder == ids && now < block->rested_at;
}

/*
 * A tenant may hold as many blocks as it leaves free. Past that it goes back to its oldest range,
 * and lets any excess rest, so that busy tenants come to equal shares.
 */
static struct id_range *choose_range(struct identifications *ids, uint64_t now)
{
    struct id_range *chosen = NULL;
    uint32_t held = 0;
    uint32_t rested = 0;

    for (struct id_range *block = blocks; block < &blocks[BLOCKS]; block++) {
        if (now >= block->rested_at) {
            chosen = block;
            rested++;
        }
        held += holds(ids, block, now);
    }
    if (held < rested)
        return chosen;

    chosen = &ids->own;
    uint32_t allowed = (held + rested + 1) / 2;
    for (struct id_range *block = blocks; allowed && block < &blocks[BLOCKS]; block++) {
        if (!holds(ids, block, now))
            continue;
        allowed--;
        if (block->turn < chosen->turn)
            chosen = block;
    }
    return chosen;
}

static __attribute__((noinline)) void begin_range(struct identifications *ids, uint32_t index,
                                                  uint32_t tenants, uint64_t now)
{
    struct id_range *range = now >= ids->own.rested_at ? &ids->own : choose_range(ids, now);
    bool is_own = range == &ids->own;
    uint32_t count = is_own ? DIVIDED_IDS / tenants : BLOCK_IDS;
    static uint64_t turns;

    range->holder = ids;
    range->turn = ++turns;
    ids->current = range;
    ids->next = is_own ? index * count : DIVIDED_IDS + (range - blocks) * count;
    ids->end = ids->next + count;
}

uint16_t identification_take(struct identifications *ids, uint32_t index, uint32_t tenants,
                             uint64_t now)
{
    /* By another core's clock, its block may have rested and been lent again. */
    if (ids->next == ids->end || ids->current->holder != ids || now >= ids->own.rested_at)
        begin_range(ids, index, tenants, now);
    ids->current->rested_at = now + REST_TIME;
    return ids->next++;
}
