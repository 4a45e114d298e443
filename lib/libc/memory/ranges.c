/* An AVL tree. Even the largest is under 30 levels high, which bounds the recursion. */
#include "ranges.h"

#include <stddef.h>

static uint32_t larger(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static uint32_t height(const struct range *tree)
{
    return tree ? tree->height : 0;
}

static uint32_t longest_free(const struct range *tree)
{
    return tree ? tree->longest_free : 0;
}

static uint32_t own_free(const struct range *range)
{
    return range->state == RANGE_FREE ? range->end - range->start : 0;
}

static struct range *summarise(struct range *tree)
{
    tree->height = 1 + larger(height(tree->children[0]), height(tree->children[1]));
    tree->longest_free = larger(
        own_free(tree), larger(longest_free(tree->children[0]), longest_free(tree->children[1])));
    return tree;
}

static struct range *raise_child(struct range *tree, int side)
{
    struct range *child = tree->children[side];

    tree->children[side] = child->children[!side];
    child->children[!side] = summarise(tree);
    return summarise(child);
}

static struct range *balance(struct range *tree)
{
    int side = height(tree->children[1]) > height(tree->children[0]);
    struct range *taller = tree->children[side];

    if (!taller || taller->height <= height(tree->children[!side]) + 1)
        return summarise(tree);
    if (height(taller->children[!side]) > height(taller->children[side]))
        tree->children[side] = raise_child(taller, !side);
    return raise_child(tree, side);
}

static struct range *with(struct range *tree, struct range *node)
{
    if (!tree)
        return summarise(node);
    int side = node->start > tree->start;

    tree->children[side] = with(tree->children[side], node);
    return balance(tree);
}

static struct range *without_first(struct range *tree, struct range **first)
{
    if (!tree->children[0]) {
        *first = tree;
        return tree->children[1];
    }
    tree->children[0] = without_first(tree->children[0], first);
    return balance(tree);
}

static struct range *without(struct range *tree, const struct range *node)
{
    if (tree != node) {
        int side = node->start > tree->start;

        tree->children[side] = without(tree->children[side], node);
        return balance(tree);
    }
    if (!tree->children[1])
        return tree->children[0];
    struct range *successor;
    struct range *later = without_first(tree->children[1], &successor);

    successor->children[0] = tree->children[0];
    successor->children[1] = later;
    return balance(successor);
}

void janus_ranges_add_spares(struct ranges *ranges, struct range *nodes, uint32_t count)
{
    for (struct range *node = nodes; node < nodes + count; node++) {
        node->children[0] = ranges->spares;
        ranges->spares = node;
    }
    ranges->spare_count += count;
}

static void add(struct ranges *ranges, uint32_t start, uint32_t end, uint8_t state)
{
    struct range *node = ranges->spares;

    ranges->spares = node->children[0];
    ranges->spare_count--;
    *node = (struct range){.start = start, .end = end, .state = state};
    ranges->root = with(ranges->root, node);
}

void janus_ranges_init(struct ranges *ranges, uint32_t pages)
{
    add(ranges, 0, pages, RANGE_FREE);
}

static struct range *find(struct range *tree, uint32_t page)
{
    while (tree && (page < tree->start || page >= tree->end))
        tree = tree->children[page > tree->start];
    return tree;
}

const struct range *janus_range_at(const struct ranges *ranges, uint32_t page)
{
    return find(ranges->root, page);
}

bool janus_ranges_find_free(const struct ranges *ranges, uint32_t pages, uint32_t *start)
{
    for (const struct range *tree = ranges->root; tree;) {
        bool is_lower = longest_free(tree->children[0]) >= pages;

        if (!is_lower && own_free(tree) >= pages) {
            *start = tree->start;
            return true;
        }
        tree = tree->children[!is_lower];
    }
    return false;
}

/* Takes a range out, and returns what it was. */
static struct range take(struct ranges *ranges, struct range *node)
{
    struct range taken = *node;

    ranges->root = without(ranges->root, node);
    janus_ranges_add_spares(ranges, node, 1);
    return taken;
}

void janus_ranges_set(struct ranges *ranges, uint32_t start, uint32_t end, uint8_t state)
{
    struct range first = take(ranges, find(ranges->root, start));
    struct range last = first;

    while (last.end < end)
        last = take(ranges, find(ranges->root, last.end));

    if (first.start < start && first.state != state)
        add(ranges, first.start, start, first.state);
    else
        start = first.start;
    if (last.end > end && last.state != state)
        add(ranges, end, last.end, last.state);
    else
        end = last.end;

    struct range *before = find(ranges->root, start - 1);
    if (before && before->state == state)
        start = take(ranges, before).start;
    struct range *after = find(ranges->root, end);
    if (after && after->state == state)
        end = take(ranges, after).end;
    add(ranges, start, end, state);
}
