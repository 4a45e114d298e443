/*
 * A leftist heap: logarithmic time to add or remove any node, in the worst case too, and no storage
 * but the nodes. The least key is first; among equal keys, the one added first. Zeroed is empty.
 * Nodes that come in order and leave in order take constant time.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "container_of.h"

struct heap_node {
    uint64_t key;
    int64_t arrival; /* 0 if it came to an empty heap */
    struct heap_node *parent, *left, *right;
    uint32_t spine; /* nodes on the path down the right, which is the shortest; 0 outside a heap */
};

struct heap {
    struct heap_node *first;
    struct heap_node *newest; /* the last that heap_add added, or NULL; stale while it is empty */
    int64_t arrivals;
};

void heap_add(struct heap *heap, struct heap_node *node, uint64_t key);
void heap_add_before_equals(struct heap *heap, struct heap_node *node, uint64_t key);
void heap_remove(struct heap *heap, struct heap_node *node);

static inline bool heap_holds(const struct heap_node *node)
{
    return node->spine;
}

/* UINT64_MAX if it is empty. */
static inline uint64_t heap_least_key(const struct heap *heap)
{
    return heap->first ? heap->first->key : UINT64_MAX;
}
