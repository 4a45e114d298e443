/* A program includes this in one of its own files, so that it is compiled with that one's flags. */
#include "heap.h"

static bool precedes(const struct heap_node *a, const struct heap_node *b)
{
    return a->key != b->key ? a->key < b->key : a->arrival < b->arrival;
}

static uint32_t spine_of(const struct heap_node *node)
{
    return node ? node->spine : 0;
}

/* Puts the shorter spine on the right. Returns whether the node's own has changed. */
static bool mend(struct heap_node *node)
{
    uint32_t before = node->spine;

    if (spine_of(node->left) < spine_of(node->right)) {
        struct heap_node *longer = node->right;

        node->right = node->left;
        node->left = longer;
    }
    node->spine = spine_of(node->right) + 1;
    return node->spine != before;
}

/* Merges two trees along their spines, into `link`, which is `parent`'s or the heap's own. */
static __attribute__((noinline)) void merge(struct heap_node *parent, struct heap_node **link,
                                            struct heap_node *a, struct heap_node *b)
{
    struct heap_node *last = parent;

    while (a && b) {
        struct heap_node *least = precedes(a, b) ? a : b;

        b = least == a ? b : a;
        a = least->right;
        least->parent = last;
        last = *link = least;
        link = &least->right;
    }
    *link = a ? a : b;
    if (*link)
        (*link)->parent = last;
    for (; last != parent; last = last->parent)
        mend(last);
}

/* A left child lengthens no spine, so nodes that come in order make a plain list. */
static __attribute__((noinline)) void insert(struct heap *heap, struct heap_node *node)
{
    struct heap_node *newest = heap->newest;

    node->arrival = ++heap->arrivals;
    if (newest && !newest->left && newest->key <= node->key) {
        newest->left = node;
        node->parent = newest;
    } else {
        merge(NULL, &heap->first, heap->first, node);
    }
}

void heap_add(struct heap *heap, struct heap_node *node, uint64_t key)
{
    *node = (struct heap_node){.key = key, .spine = 1};
    if (__builtin_expect(!heap->first, 1))
        heap->first = node;
    else
        insert(heap, node);
    heap->newest = node;
}

__attribute__((noinline)) void heap_add_before_equals(struct heap *heap, struct heap_node *node,
                                                      uint64_t key)
{
    *node = (struct heap_node){.key = key, .arrival = -++heap->arrivals, .spine = 1};
    if (!heap->first)
        heap->newest = NULL;
    merge(NULL, &heap->first, heap->first, node);
}

static __attribute__((noinline)) void cut_out(struct heap *heap, const struct heap_node *node)
{
    struct heap_node *parent = node->parent;
    struct heap_node **link = &heap->first;

    if (heap->newest == node)
        heap->newest = NULL;
    if (parent)
        link = parent->left == node ? &parent->left : &parent->right;
    merge(parent, link, node->left, node->right);
    /* Each step up finds a spine longer by one, so there are only logarithmically many. */
    while (parent && mend(parent))
        parent = parent->parent;
}

void heap_remove(struct heap *heap, struct heap_node *node)
{
    node->spine = 0;
    /* A node without a left child has no right one either. */
    if (__builtin_expect(node->parent || node->left, 0))
        cut_out(heap, node);
    else
        heap->first = NULL;
}
