#include "clearing.h"

#include <string.h>

#include "items.h"
#include "lists.h"

static item *item_of(const struct block *block)
{
    item *content = (item *)(block + 1);

    return content->it_flags & ITEM_CHUNK ? ((item_chunk *)content)->head : content;
}

/* Only a hint, without the item's lock. */
static bool is_idle(const item *it)
{
    return block_of(it)->was_linked && it->it_flags & ITEM_LINKED && it->refcount == 1;
}

static bool can_be_cleared(const struct page *page)
{
    FOR_EACH_BLOCK(block, page)
    {
        if (!block->is_dead && !is_idle(item_of(block)))
            return false;
    }
    return page->visitors == 0;
}

bool page_has_stale_items(const struct page *page)
{
    FOR_EACH_BLOCK(block, page)
    {
        if (!block->is_dead && is_idle(item_of(block)) && item_is_stale(item_of(block)))
            return true;
    }
    return false;
}

static void drop(item *it, bool is_stale)
{
    pthread_mutex_unlock(&pages_lock);
    if (is_stale)
        item_count_reclaimed(it);
    else
        item_count_evicted(it);
    do_item_unlink(it, block_of(it)->hash);
    pthread_mutex_lock(&pages_lock);
}

static void move_chunk(const item_chunk *from, item_chunk *to, size_t bytes)
{
    memcpy(to, from, bytes);
    to->prev->next = to;
    if (to->next)
        to->next->prev = to;
}

static void move_item(item *from, item *to, size_t bytes)
{
    *block_of(to) = *block_of(from);
    pthread_mutex_unlock(&pages_lock);
    lists_move_item(from, to, bytes, block_of(from)->hash);
    pthread_mutex_lock(&pages_lock);
    if (!(to->it_flags & ITEM_CHUNKED))
        return;

    item_chunk *first = (item_chunk *)ITEM_schunk(to);
    first->next->prev = first;
    for (item_chunk *chunk = first; chunk; chunk = chunk->next)
        chunk->head = to;
}

/* The page that this may open is paid for by the one that is being cleared. */
static void move(struct block *block)
{
    struct holding *holding = page_of(block)->holding;
    size_t bytes = block->bytes - sizeof *block;
    item *from = (item *)(block + 1);
    void *to = block_take(holding, bytes);

    if (!to && !(page_open(holding) && (to = block_take(holding, bytes))))
        return;
    if (from->it_flags & ITEM_CHUNK)
        move_chunk((item_chunk *)from, to, bytes);
    else
        move_item(from, to, bytes);
    block_release(from);
}

static bool ends_its_item(const struct block *block)
{
    const item *content = (const item *)(block + 1);

    if (content->it_flags & ITEM_CHUNK)
        return !((const item_chunk *)content)->next;
    return !(content->it_flags & ITEM_CHUNKED);
}

static void clear_block(struct block *block, item *it, enum eviction eviction)
{
    bool is_stale = item_is_stale(it);

    if (is_stale || eviction == EVICT_ALL ||
        (eviction == EVICT_UNREAD && !block_of(it)->was_read)) {
        drop(it, is_stale);
        return;
    }
    if (eviction == EVICT_UNREAD && ends_its_item(block))
        block_of(it)->was_read = false;
    move(block);
}

bool page_clear(struct page *page, enum eviction eviction)
{
    page_postpone(page);
    if (!can_be_cleared(page))
        return false;
    if (page->holding->open == page)
        page->holding->open = NULL;
    page_enter(page);
    FOR_EACH_BLOCK(block, page)
    {
        item *it = block->is_dead ? NULL : item_of(block);
        /* Only tried: the caller may hold an item's lock already. */
        void *lock = it && is_idle(it) ? item_trylock(block_of(it)->hash) : NULL;

        if (!lock)
            continue;
        if (is_idle(it))
            clear_block(block, it, eviction);
        item_trylock_unlock(lock);
    }
    bool is_empty = page->dead_bytes == page->used_bytes;
    page_leave(page);
    return is_empty;
}
