#include "table.h"

#include "lib/posix/core/platform.h"

static void insert(struct table *table, struct table_node *node)
{
    struct table_node **bucket = posix_table_bucket(table, node->hash);

    node->next = *bucket;
    *bucket = node;
}

/* Without memory for that, the chains get longer. */
static void grow(struct table *table)
{
    struct table old = *table;
    uint32_t buckets = 4 * (old.mask + 1);
    struct table_node **room = posix_allocate(buckets * sizeof(void *));

    if (!room)
        return;
    *table = (struct table){.buckets = room, .mask = buckets - 1, .count = old.count};
    for (uint32_t i = 0; i <= old.mask; i++) {
        for (struct table_node *each = *posix_table_bucket(&old, i), *next; each; each = next) {
            next = each->next;
            insert(table, each);
        }
    }
    posix_free(old.buckets);
}

void posix_table_add(struct table *table, struct table_node *node, uint32_t hash)
{
    if (table->count++ > table->mask)
        grow(table);
    node->hash = hash;
    insert(table, node);
}

void posix_table_remove(struct table *table, struct table_node *node)
{
    struct table_node **place = posix_table_bucket(table, node->hash);

    while (*place != node)
        place = &(*place)->next;
    *place = node->next;
    if (--table->count == 0) {
        posix_free(table->buckets);
        *table = (struct table){0};
    }
}
