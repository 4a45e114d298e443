#include "identifications.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

/* RFC 6864 takes two minutes for the longest life of a datagram. */
#define REST_TIME (IDENTIFICATION_USE_TIME + 120 * SECOND)

enum {
    IDS = UINT16_MAX + 1,
    MOST_BLOCK_IDS = 128,
    /* More than the one that a tenant then takes, so that the free blocks catch up. */
    FREED_AT_ONCE = 8,
};

struct id_block {
    TAILQ_ENTRY(id_block) link; /* among the lent or the free */
    struct id_block *newer;     /* its holder's next, unless it is resting */
    struct identifications *holder;
    uint64_t rested_at;
    uint64_t turn;
    bool is_resting;
};

TAILQ_HEAD(block_list, id_block);

static struct id_block *blocks;
static struct block_list lent = TAILQ_HEAD_INITIALIZER(lent); /* the longest unused first */
static struct block_list free_blocks = TAILQ_HEAD_INITIALIZER(free_blocks);
static uint32_t free_count;
static uint32_t own_ids, block_ids, first_lent_id;

/* Blocks are no larger than own parts, so that there is one for each tenant if all are busy. */
static uint32_t count_blocks(uint32_t tenants)
{
    own_ids = MAX(IDS / 2 / MAX(tenants, 1), 1);
    block_ids = MIN(own_ids, (uint32_t)MOST_BLOCK_IDS);
    first_lent_id = MAX(tenants, (uint32_t)IDS / 2);
    return (IDS - first_lent_id) / block_ids;
}

size_t identifications_bytes(uint32_t tenants)
{
    return count_blocks(tenants) * sizeof *blocks;
}

bool identifications_divide(uint32_t tenants)
{
    free_count = count_blocks(tenants);
    blocks = calloc(free_count, sizeof *blocks);
    for (uint32_t i = 0; blocks && i < free_count; i++)
        TAILQ_INSERT_TAIL(&free_blocks, &blocks[i], link);
    return blocks != NULL;
}

static struct id_block *take_oldest(struct identifications *ids)
{
    struct id_block *block = ids->oldest;

    ids->oldest = block->newer;
    ids->used_blocks--;
    return block;
}

static void free_rested(uint64_t now)
{
    for (int i = 0; i < FREED_AT_ONCE; i++) {
        struct id_block *block = TAILQ_FIRST(&lent);

        if (!block || now < block->rested_at)
            return;
        struct identifications *holder = block->holder;
        /* Both lists are in the order of use, so it is its holder's oldest too. */
        if (block->is_resting)
            holder->resting_blocks--;
        else
            take_oldest(holder);
        if (holder->current == block) {
            holder->current = NULL;
            holder->next = holder->end;
        }
        TAILQ_REMOVE(&lent, block, link);
        TAILQ_INSERT_TAIL(&free_blocks, block, link);
        free_count++;
    }
}

static struct id_block *borrow(struct identifications *ids)
{
    struct id_block *block = TAILQ_FIRST(&free_blocks);

    TAILQ_REMOVE(&free_blocks, block, link);
    free_count--;
    TAILQ_INSERT_TAIL(&lent, block, link);
    block->holder = ids;
    block->is_resting = false;
    return block;
}

/*
 * A tenant may hold as many blocks as it leaves free. Past that it goes back to its oldest range,
 * and lets any excess rest, so that busy tenants come to equal shares. NULL is its own range.
 */
static struct id_block *choose_block(struct identifications *ids, uint64_t now)
{
    if (now >= ids->own_rested_at)
        return NULL;
    free_rested(now);
    if (ids->used_blocks + ids->resting_blocks < free_count)
        return borrow(ids);
    if (ids->used_blocks > free_count + ids->resting_blocks + 1) {
        take_oldest(ids)->is_resting = true;
        ids->resting_blocks++;
    }
    return ids->used_blocks && ids->oldest->turn < ids->own_turn ? take_oldest(ids) : NULL;
}

static __attribute__((noinline)) void begin_range(struct identifications *ids, uint32_t index,
                                                  uint64_t now)
{
    static uint64_t turns;
    struct id_block *block = choose_block(ids, now);

    ids->current = block;
    if (!block) {
        ids->own_turn = ++turns;
        ids->next = index * own_ids;
        ids->end = ids->next + own_ids;
        return;
    }
    *(ids->used_blocks++ ? &ids->newest->newer : &ids->oldest) = block;
    ids->newest = block;
    block->turn = ++turns;
    ids->next = first_lent_id + (block - blocks) * block_ids;
    ids->end = ids->next + block_ids;
}

uint16_t identification_take(struct identifications *ids, uint32_t index, uint64_t now)
{
    if (ids->next == ids->end || now >= ids->own_rested_at)
        begin_range(ids, index, now);

    struct id_block *block = ids->current;
    if (block) {
        block->rested_at = now + REST_TIME;
        TAILQ_REMOVE(&lent, block, link);
        TAILQ_INSERT_TAIL(&lent, block, link);
    } else {
        ids->own_rested_at = now + REST_TIME;
    }
    return ids->next++;
}
