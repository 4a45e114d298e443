/* The functions here that items.h does not declare replace memcached's: see port/replaced.h. */
#include "items.h"

#include <string.h>
#include <sys/param.h>

#include "../state/clients.h"
#include "hashes.h"
#include "shares.h"

uint32_t hash_of_key(const void *key, size_t length)
{
    return keyspace_hash(calling_keyspace(), key, length);
}

uint32_t hash_of_item(const void *key_length)
{
    const item *it = (const item *)((const char *)key_length - offsetof(item, nkey));

    if (block_of(it)->was_linked)
        return block_of(it)->hash;
    return keyspace_hash(keyspace_of_item(it), ITEM_key(it), it->nkey);
}

uint64_t get_cas_id(void)
{
    struct keyspace *keyspace = calling_keyspace();

    /* Before there are keyspaces, the option track_sizes asks for one. */
    return keyspace ? ++keyspace->last_cas : 0;
}

#if MEMCACHED_PATCH == 18
int item_is_flushed(item *it)
{
    const struct keyspace *keyspace = keyspace_of_item(it);
    rel_time_t flushed_at = keyspace->oldest_live;
    bool has_come = flushed_at != 0 && flushed_at <= current_time;

    /* Within the second of a flush, only the CAS value tells before from after. */
    return has_come &&
           (it->time <= flushed_at || (settings.use_cas && it->data->cas < keyspace->oldest_cas));
}
#else
/*
 * Clients may choose CAS values, which so cannot tell before a flush from after. Each item counts
 * its keyspace's flushes instead, in the padding that ends its header.
 */
static uint32_t *flushes_before(item *it)
{
    _Static_assert(offsetof(item, data) - offsetof(item, nkey) > sizeof(uint32_t), "it has room");
    return (uint32_t *)it->data - 1;
}

int item_is_flushed(item *it)
{
    const struct keyspace *keyspace = keyspace_of_item(it);
    rel_time_t flushed_at = keyspace->oldest_live;

    return *flushes_before(it) != keyspace->flushes ||
           (it->time <= flushed_at && flushed_at <= current_time);
}

/* memcached's own would unlink the latest items of every keyspace. */
void item_flush_expired(void)
{
    struct keyspace *keyspace = calling_keyspace();

    if (keyspace->oldest_live <= current_time)
        keyspace->flushes++;
}
#endif

bool item_is_stale(item *it)
{
    return (it->exptime != 0 && it->exptime <= current_time) || item_is_flushed(it);
}

static void count_refusal(struct keyspace *keyspace, unsigned class)
{
    keyspace->counts.classes[class].outofmemory++;
    keyspace_report(keyspace, "no memory for an item");
}

item *do_item_alloc_pull(const size_t bytes, const unsigned class)
{
    struct keyspace *keyspace = calling_keyspace();

    pthread_mutex_lock(&pages_lock);
    item *fresh = shares_take(keyspace, bytes);
    pthread_mutex_unlock(&pages_lock);
    if (!fresh)
        count_refusal(keyspace, class);
    return fresh;
}

/* A failed set leaves no old value behind. memcached sees to that only if it fails at the start. */
static void remove_old_value(item *fresh)
{
    conn *upstream = client_of(calling_client())->exchanging;

    if (!upstream || upstream->item != fresh || upstream->cmd != NREAD_SET)
        return;
    item *old = item_get(ITEM_key(fresh), fresh->nkey, actor_of(upstream), DONT_UPDATE);
    if (old) {
        item_unlink(old);
        item_remove(old);
    }
}

item_chunk *do_item_alloc_chunk(item_chunk *last, const size_t bytes_to_come)
{
    struct keyspace *keyspace = keyspace_of_item(last->head);
    size_t room = MIN(bytes_to_come, settings.slab_chunk_size_max - sizeof(item_chunk));

    pthread_mutex_lock(&pages_lock);
    item_chunk *chunk = shares_take(keyspace, sizeof *chunk + room);
    if (chunk) {
        *chunk = (item_chunk){
            .prev = last, .head = last->head, .size = (int)room, .it_flags = ITEM_CHUNK};
        last->next = chunk;
    }
    pthread_mutex_unlock(&pages_lock);
    if (!chunk) {
        count_refusal(keyspace, ITEM_clsid(last->head));
        remove_old_value(last->head);
    }
    return chunk;
}

void item_free(item *it)
{
    pthread_mutex_lock(&pages_lock);
    if (it->it_flags & ITEM_CHUNKED) {
        for (item_chunk *chunk = ((item_chunk *)ITEM_schunk(it))->next; chunk; chunk = chunk->next)
            block_release(chunk);
    }
    block_release(it);
    pthread_mutex_unlock(&pages_lock);
}

void do_item_bump(actor *who, item *it, const uint32_t hash_value)
{
    (void)who;
    (void)hash_value;
    it->it_flags |= ITEM_FETCHED;
    it->time = current_time;
    block_of(it)->was_read = true;
}

int item_insert(item *it, uint32_t hash_value)
{
#if MEMCACHED_PATCH > 18
    *flushes_before(it) = keyspace_of_item(it)->flushes;
#endif
    block_of(it)->hash = hash_value;
    atomic_signal_fence(memory_order_release);
    block_of(it)->was_linked = true;
    keyspace_of_item(it)->counts.total_items++;
    return assoc_insert(it, hash_value);
}

/* memcached calls these two for each item that it links or unlinks. */

void item_stats_sizes_add(item *it)
{
    keyspace_of_item(it)->items++;
    keyspace_of_item(it)->item_bytes += ITEM_ntotal(it);
}

void item_stats_sizes_remove(item *it)
{
    keyspace_of_item(it)->items--;
    keyspace_of_item(it)->item_bytes -= ITEM_ntotal(it);
    /* Its own threads unlink only what is stale. */
    if (!calling_client())
        item_count_reclaimed(it);
}

void item_count_evicted(item *it)
{
    struct keyspace_counts *counts = &keyspace_of_item(it)->counts;

    counts->classes[ITEM_clsid(it)].evicted++;
    counts->evicted_unfetched += !(it->it_flags & ITEM_FETCHED);
    LOGGER_LOG(NULL, LOG_EVICTIONS, LOGGER_EVICTION, it);
}

void item_count_reclaimed(item *it)
{
    struct keyspace_counts *counts = &keyspace_of_item(it)->counts;

    counts->classes[ITEM_clsid(it)].reclaimed++;
    counts->expired_unfetched += !(it->it_flags & ITEM_FETCHED);
}

static bool visit_page(struct page *page, bool (*visit)(item *it, void *context), void *context)
{
    union {
        item header;
        char bytes[sizeof(item) + sizeof(uint64_t) + KEY_MAX_LENGTH];
    } copy;
    bool goes_on = true;

    FOR_EACH_BLOCK(block, page)
    {
        item *it = (item *)(block + 1);

        if (block->is_dead || !block->was_linked || !(it->it_flags & ITEM_LINKED) ||
            item_is_stale(it))
            continue;
        memcpy(&copy, it, (size_t)(ITEM_key(it) + it->nkey - (char *)it));
        pthread_mutex_unlock(&pages_lock);
        goes_on = visit(&copy.header, context);
        pthread_mutex_lock(&pages_lock);
        if (!goes_on)
            break;
    }
    return goes_on;
}

void items_visit(struct keyspace *keyspace, bool (*visit)(item *it, void *context), void *context)
{
    pthread_mutex_lock(&pages_lock);
    struct page *page = TAILQ_FIRST(&keyspace->holding.pages);

    /* Counted, since other clients may add pages as fast as this passes them. */
    for (size_t left = keyspace->holding.page_count; page && left > 0; left--) {
        page_enter(page);
        struct page *next = visit_page(page, visit, context) ? TAILQ_NEXT(page, by_age) : NULL;
        page_leave(page);
        page = next;
    }
    pthread_mutex_unlock(&pages_lock);
}
