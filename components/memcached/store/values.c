#include "values.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

/* memcached keeps a line end after every value. */
static const char line_end[2] = {'\r', '\n'};

#define COUNT(client, counter)                                                                     \
    do {                                                                                           \
        pthread_mutex_lock(&(client)->thread.stats.mutex);                                         \
        (client)->thread.stats.counter++;                                                          \
        pthread_mutex_unlock(&(client)->thread.stats.mutex);                                       \
    } while (0)

void value_copy(item *found, char *to, size_t length)
{
    if (!(found->it_flags & ITEM_CHUNKED)) {
        memcpy(to, ITEM_data(found), length);
        return;
    }
    for (item_chunk *chunk = (item_chunk *)ITEM_schunk(found); length > 0; chunk = chunk->next) {
        size_t part = MIN((size_t)chunk->used, length);

        memcpy(to, chunk->data, part);
        to += part;
        length -= part;
    }
}

/* It copies under the item's lock, which saves hashing the key again to let go of the item. */
long value_get(struct client *client, const struct key *key, char *value, size_t room,
               uint32_t *length, uint32_t *flags)
{
    struct thread_stats *counters = &client->thread.stats;
    uint32_t bucket = keyspace_hash(client->keyspace, key->bytes, key->length);
    uint64_t *outcome = &counters->get_misses;
    long status = -ENOENT;

    item_lock(bucket);
    item *found = do_item_get(key->bytes, key->length, bucket, actor_of(&client->worker->stand_in),
                              DO_UPDATE);
    if (found) {
        *length = (uint32_t)found->nbytes - sizeof line_end;
        FLAGS_CONV(found, *flags);
        status = *length <= room ? 0 : VALUE_NEEDS_ROOM;
        if (status == 0)
            value_copy(found, value, *length);
        outcome = &counters->lru_hits[found->slabs_clsid];
        do_item_remove(found);
    }
    item_unlock(bucket);

    if (status != VALUE_NEEDS_ROOM) {
        pthread_mutex_lock(&counters->mutex);
        counters->get_cmds++;
        ++*outcome;
        pthread_mutex_unlock(&counters->mutex);
    }
    return status;
}

/* Returns the last chunk, or NULL if memory ran out. `later` more bytes will follow these. */
static item_chunk *append(item_chunk *chunk, const char *from, size_t length, size_t later)
{
    while (chunk && length > 0) {
        size_t part = MIN((size_t)(chunk->size - chunk->used), length);

        memcpy(chunk->data + chunk->used, from, part);
        chunk->used += (int)part;
        from += part;
        length -= part;
        if (length > 0)
            chunk = do_item_alloc_chunk(chunk, length + later);
    }
    return chunk;
}

static bool copy_in(item *fresh, const char *from, size_t length)
{
    if (fresh->it_flags & ITEM_CHUNKED) {
        item_chunk *last = append((item_chunk *)ITEM_schunk(fresh), from, length, sizeof line_end);
        return append(last, line_end, sizeof line_end, 0) != NULL;
    }
    memcpy(ITEM_data(fresh), from, length);
    memcpy(ITEM_data(fresh) + length, line_end, sizeof line_end);
    return true;
}

/* The slab class that the item was in, or -ENOENT. */
static int unlink_key(struct client *client, const struct key *key)
{
    uint32_t bucket;
    item *found = item_get_locked(key->bytes, key->length, actor_of(&client->worker->stand_in),
                                  DONT_UPDATE, &bucket);
    int class = found ? ITEM_clsid(found) : -ENOENT;

    if (found) {
        do_item_unlink(found, bucket);
        do_item_remove(found);
    }
    item_unlock(bucket);
    return class;
}

long value_set(struct client *client, struct key *key, const char *value, uint32_t length,
               uint32_t flags, int32_t expiry)
{
    /* The length is less than a region's size, so this cannot overflow. */
    int stored_bytes = (int)(length + sizeof line_end);
    item *fresh = item_alloc(key->bytes, key->length, (int)flags,
                             realtime(EXPTIME_TO_POSITIVE_TIME(expiry)), stored_bytes);
    bool filled = fresh && copy_in(fresh, value, length);

    if (filled) {
        ITEM_set_cas(fresh, 0);
        COUNT(client, slab_stats[ITEM_clsid(fresh)].set_cmds);
        item_set(fresh, actor_of(&client->worker->stand_in));
    }
    if (fresh)
        item_remove(fresh);
    if (filled)
        return 0;

    unlink_key(client, key);
    if (!item_size_ok(key->length, (int)flags, stored_bytes)) {
        COUNT(client, store_too_large);
        return -E2BIG;
    }
    COUNT(client, store_no_memory);
    return -ENOMEM;
}

long value_delete(struct client *client, const struct key *key)
{
    int class = unlink_key(client, key);

    if (class < 0) {
        COUNT(client, delete_misses);
        return -ENOENT;
    }
    COUNT(client, slab_stats[class].delete_hits);
    return 0;
}
