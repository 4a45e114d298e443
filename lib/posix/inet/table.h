/* A hash table whose members hold their own links. All zeros is empty. Adding never fails. */
#pragma once

#include <stdint.h>

struct table_node {
    struct table_node *next;
    uint32_t hash;
};

struct table {
    struct table_node **buckets; /* NULL while `only` serves */
    struct table_node *only;
    uint32_t mask, count;
};

static inline struct table_node **posix_table_bucket(struct table *table, uint32_t hash)
{
    return table->buckets ? &table->buckets[hash & table->mask] : &table->only;
}

void posix_table_add(struct table *table, struct table_node *node, uint32_t hash);
void posix_table_remove(struct table *table, struct table_node *node);
