/* A balanced search tree with no storage but its members' nodes. A null root is an empty one. */
#pragma once

#include <stdint.h>

#include "lib/containers/container_of.h"

struct tree_node {
    struct tree_node *children[2];
    uint8_t height;
};

/* Negative if the key comes before the node's, and zero if it is the node's. */
typedef int tree_order(const void *key, const struct tree_node *node);

struct tree_node *posix_tree_find(struct tree_node *root, tree_order *order, const void *key);
/* The key must be new to the tree. */
void posix_tree_add(struct tree_node **root, tree_order *order, const void *key,
                    struct tree_node *node);
/* The key must be in the tree. */
void posix_tree_remove(struct tree_node **root, tree_order *order, const void *key);

/* For trees that are only to be taken apart. These keep neither order nor balance. */
void posix_tree_heap_up(struct tree_node **heap, struct tree_node *root);
struct tree_node *posix_tree_take_any(struct tree_node **heap);

/* A member of a tree that is sorted by numbers. */
struct numbered {
    struct tree_node node;
    uint64_t number;
};

/* The first with that number or a higher one, or NULL. */
struct numbered *posix_numbered_from(struct tree_node *root, uint64_t number);
struct numbered *posix_numbered_find(struct tree_node *root, uint64_t number);
void posix_numbered_add(struct tree_node **root, struct numbered *member);
void posix_numbered_remove(struct tree_node **root, struct numbered *member);
