/* Random adds and removals on the scheduler's heap, against a search of all its nodes. */
#include "lib/containers/heap_code.h"

#include "tests/lib/libc/check.h"

enum {
    NODES = 300,
    STEPS = 100000,
};

static struct heap_node nodes[NODES];
static int64_t added_at[NODES];

/* Returns how many nodes there are. A short spine is what keeps each operation logarithmic. */
static uint32_t check_shape(const struct heap_node *node, const struct heap_node *parent)
{
    if (!node)
        return 0;
    uint32_t count = 1 + check_shape(node->left, node) + check_shape(node->right, node);

    CHECK(node->parent == parent && node->spine == spine_of(node->right) + 1);
    CHECK(spine_of(node->left) >= spine_of(node->right) && count >= (1U << node->spine) - 1);
    return count;
}

int main(void)
{
    struct heap heap = {0};
    uint32_t count = 0;

    srandom(1);
    for (uint64_t step = 0; step < STEPS; step++) {
        /* At first only a few take part, so that it is often empty. */
        struct heap_node *node =
            heap.first && step % 5 == 0 ? heap.first : &nodes[random() % (step < 5000 ? 3 : NODES)];
        const struct heap_node *least = NULL;

        count += heap_holds(node) ? -1 : 1;
        uint64_t key = step / 10000 % 2 ? step / 8 : (uint64_t)random() % 20;
        added_at[node - nodes] = step % 7 ? (int64_t)step : -(int64_t)step;
        if (heap_holds(node))
            heap_remove(&heap, node);
        else if (step % 7)
            heap_add(&heap, node, key);
        else
            heap_add_before_equals(&heap, node, key);
        for (const struct heap_node *each = nodes; each < nodes + NODES; each++) {
            if (heap_holds(each) &&
                (!least || each->key < least->key ||
                 (each->key == least->key && added_at[each - nodes] < added_at[least - nodes])))
                least = each;
        }
        CHECK(heap.first == least && check_shape(heap.first, NULL) == count);
    }
    printf("%d steps\n", STEPS);
    return 0;
}
