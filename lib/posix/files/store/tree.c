/* An AVL tree. It recurses only as deep as it is high: 24 levels for 100,000 members. */
#include "tree.h"

#include <stdbool.h>

static int height_of(const struct tree_node *node)
{
    return node ? node->height : 0;
}

/* Positive if the later side is the higher one. */
static int lean_of(const struct tree_node *node)
{
    return height_of(node->children[1]) - height_of(node->children[0]);
}

static void measure(struct tree_node *node)
{
    node->height = height_of(node->children[lean_of(node) > 0]) + 1;
}

static void lift_child(struct tree_node **link, bool side)
{
    struct tree_node *node = *link, *child = node->children[side];

    node->children[side] = child->children[!side];
    child->children[!side] = node;
    measure(node);
    measure(child);
    *link = child;
}

static void balance(struct tree_node **link)
{
    const bool side = lean_of(*link) > 0;
    const struct tree_node *higher = (*link)->children[side];

    if (!higher || higher->height <= height_of((*link)->children[!side]) + 1) {
        measure(*link);
        return;
    }
    if (higher->children[!side] &&
        higher->children[!side]->height > height_of(higher->children[side]))
        lift_child(&(*link)->children[side], !side);
    lift_child(link, side);
}

struct tree_node *posix_tree_find(struct tree_node *root, tree_order *order, const void *key)
{
    for (int side; root && (side = order(key, root));)
        root = root->children[side > 0];
    return root;
}

void posix_tree_add(struct tree_node **root, tree_order *order, const void *key,
                    struct tree_node *node)
{
    if (!*root) {
        *node = (struct tree_node){.height = 1};
        *root = node;
        return;
    }
    posix_tree_add(&(*root)->children[order(key, *root) > 0], order, key, node);
    balance(root);
}

static struct tree_node *take_first(struct tree_node **root)
{
    struct tree_node *first = *root;

    if (!first->children[0]) {
        *root = first->children[1];
        return first;
    }
    first = take_first(&first->children[0]);
    balance(root);
    return first;
}

void posix_tree_remove(struct tree_node **root, tree_order *order, const void *key)
{
    struct tree_node *node = *root;
    const int side = order(key, node);

    if (side) {
        posix_tree_remove(&node->children[side > 0], order, key);
    } else if (node->children[1]) {
        struct tree_node *heir = take_first(&node->children[1]);

        *heir = *node;
        *root = heir;
    } else {
        *root = node->children[0];
        return;
    }
    balance(root);
}

void posix_tree_heap_up(struct tree_node **heap, struct tree_node *root)
{
    struct tree_node **last = &root;

    while (*last)
        last = &(*last)->children[1];
    *last = *heap;
    *heap = root;
}

struct tree_node *posix_tree_take_any(struct tree_node **heap)
{
    while (*heap && (*heap)->children[0])
        lift_child(heap, false);
    struct tree_node *node = *heap;

    if (node)
        *heap = node->children[1];
    return node;
}

static int by_number(const void *key, const struct tree_node *node)
{
    const uint64_t wanted = *(const uint64_t *)key;
    const uint64_t number = CONTAINER_OF(node, struct numbered, node)->number;

    return (wanted > number) - (wanted < number);
}

struct numbered *posix_numbered_from(struct tree_node *root, uint64_t number)
{
    struct numbered *best = NULL;

    while (root) {
        struct numbered *member = CONTAINER_OF(root, struct numbered, node);

        if (member->number == number)
            return member;
        if (member->number > number)
            best = member;
        root = root->children[member->number < number];
    }
    return best;
}

struct numbered *posix_numbered_find(struct tree_node *root, uint64_t number)
{
    struct numbered *member = posix_numbered_from(root, number);

    return member && member->number == number ? member : NULL;
}

void posix_numbered_add(struct tree_node **root, struct numbered *member)
{
    posix_tree_add(root, by_number, &member->number, &member->node);
}

void posix_numbered_remove(struct tree_node **root, struct numbered *member)
{
    posix_tree_remove(root, by_number, &member->number);
}
