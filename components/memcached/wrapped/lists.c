/* memcached's items, and the lists through which its background threads find the expired ones. */
#include "../store/lists.h"

#include "../store/items.h"
#include "replaced.h"

/*
 * Flags must not decide whether an item lies in chunks. What is appended may have flags that the
 * result has not, and memcached cannot copy from chunks to an item without them. do_item_alloc has
 * their size in a variable that hides this constant.
 */
enum {
    nsuffix = 0,
};
#pragma GCC diagnostic ignored "-Wshadow"
#define slab_chunk_size_max slab_chunk_size_max + nsuffix // NOLINT(bugprone-macro-parentheses)

#define assoc_insert item_insert
#include <items.c> // NOLINT(bugprone-suspicious-include)
#undef assoc_insert

void lists_move_item(item *from, item *to, size_t bytes, uint32_t hash_value)
{
    unsigned list = from->slabs_clsid;

    assoc_delete(ITEM_key(from), from->nkey, hash_value);
    pthread_mutex_lock(&lru_locks[list]);
    memcpy(to, from, bytes);
    *(to->prev ? &to->prev->next : &heads[list]) = to;
    *(to->next ? &to->next->prev : &tails[list]) = to;
    pthread_mutex_unlock(&lru_locks[list]);
    assoc_insert(to, hash_value);
}
