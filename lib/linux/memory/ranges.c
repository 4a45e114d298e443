/* A treap: a search tree by address, and a heap by a random rank. Subtrees know their widest gap.
 */
#include "ranges.h"

#include <stdlib.h>

enum {
    /* A change leaves what lay before it, itself, and what lay after it. */
    MAX_PIECES = 3,
};

struct node {
    struct range range;
    struct node *lower, *higher;
    uint64_t rank;
    /* Of the subtree. */
    uint64_t start, end, widest_gap;
};

static struct node *root;
static uint32_t count;
static struct node *spares[MAX_PIECES];

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static struct node *summed_up(struct node *node)
{
    const struct node *lower = node->lower;
    const struct node *higher = node->higher;

    node->start = lower ? lower->start : node->range.start;
    node->end = higher ? higher->end : node->range.end;
    node->widest_gap =
        larger(lower ? larger(lower->widest_gap, node->range.start - lower->end) : 0,
               higher ? larger(higher->widest_gap, higher->start - node->range.end) : 0);
    return node;
}

/* NOLINTBEGIN(misc-no-recursion): the depth is that of the tree. */

static struct node *join(struct node *lower, struct node *higher)
{
    if (!lower || !higher)
        return lower ? lower : higher;
    if (lower->rank > higher->rank) {
        lower->higher = join(lower->higher, higher);
        return summed_up(lower);
    }
    higher->lower = join(lower, higher->lower);
    return summed_up(higher);
}

/* Returns the ranges that start below the address, and stores the others. */
static struct node *split(struct node *tree, uint64_t address, struct node **rest)
{
    if (!tree)
        return *rest = NULL;
    if (tree->range.start < address) {
        tree->higher = split(tree->higher, address, rest);
        return summed_up(tree);
    }
    struct node *below = split(tree->lower, address, &tree->lower);
    *rest = summed_up(tree);
    return below;
}

static void drop(struct node *tree)
{
    if (!tree)
        return;
    drop(tree->lower);
    drop(tree->higher);
    free(tree);
    count--;
}

/* Between `lowest` and `highest` lie no ranges but the tree's. */
static uint64_t find_room(const struct node *tree, uint64_t bytes, uint64_t lowest,
                          uint64_t highest)
{
    if (highest < lowest || highest - lowest < bytes)
        return 0;
    if (!tree)
        return highest - bytes;
    if (tree->widest_gap < bytes && tree->start < lowest + bytes && tree->end > highest - bytes)
        return 0;
    uint64_t room = find_room(tree->higher, bytes, larger(lowest, tree->range.end), highest);
    if (room)
        return room;
    return find_room(tree->lower, bytes, lowest,
                     highest < tree->range.start ? highest : tree->range.start);
}

/* NOLINTEND(misc-no-recursion) */

uint64_t ranges_find_room(uint64_t bytes, uint64_t lowest, uint64_t highest)
{
    return find_room(root, bytes, lowest, highest);
}

const struct range *ranges_from(uint64_t address)
{
    const struct range *found = NULL;

    for (const struct node *node = root; node;) {
        if (node->range.end > address)
            found = &node->range;
        node = node->range.end > address ? node->lower : node->higher;
    }
    return found;
}

static bool continues(const struct range *first, const struct range *second)
{
    return first->end == second->start && first->protection == second->protection &&
           range_part(first, first->end, first->end).file == second->file;
}

static uint32_t append(struct range *pieces, uint32_t length, struct range piece)
{
    if (length && continues(&pieces[length - 1], &piece)) {
        pieces[length - 1].end = piece.end;
        return length;
    }
    pieces[length] = piece;
    return length + 1;
}

static uint64_t next_rank(void)
{
    static uint64_t state = 1;

    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static uint32_t count_between(uint64_t start, uint64_t end)
{
    uint32_t found = 0;

    for (const struct range *each = ranges_from(start); each && each->start < end;
         each = ranges_from(each->end))
        found++;
    return found;
}

/* Takes out the neighbours too, and puts back what is left of them. */
static bool replace(uint64_t start, uint64_t end, const struct range *range)
{
    const struct range *before = ranges_at(start - 1);
    const struct range *after = ranges_at(end);
    struct range pieces[MAX_PIECES];
    uint32_t length = 0;

    if (before)
        length = append(pieces, length, range_part(before, before->start, start));
    if (range)
        length = append(pieces, length, *range);
    if (after)
        length = append(pieces, length, range_part(after, end, after->end));
    start = before ? before->start : start;
    end = after ? after->end : end;
    if (count + length > MAX_RANGES && count + length - count_between(start, end) > MAX_RANGES)
        return false;
    for (uint32_t i = 0; i < length; i++) {
        if (!spares[i] && !(spares[i] = malloc(sizeof *spares[i])))
            return false;
    }

    struct node *higher = NULL;
    struct node *lower = split(root, start, &higher);
    drop(split(higher, end, &higher));
    for (uint32_t i = 0; i < length; i++) {
        *spares[i] = (struct node){.range = pieces[i], .rank = next_rank()};
        lower = join(lower, summed_up(spares[i]));
        spares[i] = NULL;
    }
    count += length;
    root = join(lower, higher);
    return true;
}

bool ranges_put(struct range range)
{
    return replace(range.start, range.end, &range);
}

bool ranges_clear(uint64_t start, uint64_t end)
{
    return replace(start, end, NULL);
}
