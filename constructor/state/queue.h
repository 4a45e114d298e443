/* A heap whose members know which one they are in, so each can be moved from wherever it waits. */
#pragma once

#include "lib/containers/heap.h"

struct queued {
    struct heap_node node;
    struct heap *heap; /* NULL while it is in none */
};

static inline void queue_remove(struct queued *member)
{
    if (member->heap)
        heap_remove(member->heap, &member->node);
    member->heap = NULL;
}

static inline void queue_move(struct heap *heap, struct queued *member, uint64_t key)
{
    queue_remove(member);
    heap_add(heap, &member->node, key);
    member->heap = heap;
}

/* Needs one. */
static inline struct queued *queue_take_first(struct heap *heap)
{
    struct queued *first = CONTAINER_OF(heap->first, struct queued, node);

    queue_remove(first);
    return first;
}
