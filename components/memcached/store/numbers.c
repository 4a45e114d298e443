#include "numbers.h"

#include <itoa_ljust.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "../state/keyspaces.h"
#include "values.h"

size_t largest_number_item;

static void overwrite(item *it, const char *text)
{
    for (item_chunk *chunk = (item_chunk *)ITEM_schunk(it); chunk; chunk = chunk->next) {
        memcpy(chunk->data, text, (size_t)chunk->used);
        text += chunk->used;
    }
    ITEM_set_cas(it, get_cas_id());
    do_item_update(it);
}

static bool replace(item *it, const char *digits, size_t length, uint32_t hash_value)
{
    uint32_t flags;

    FLAGS_CONV(it, flags);
    item *fresh = do_item_alloc(ITEM_key(it), it->nkey, flags, it->exptime, (int)length + 2);
    if (!fresh)
        return false;
    char *end = mempcpy(ITEM_data(fresh), digits, length);
    end[0] = '\r';
    end[1] = '\n';
    item_supplant(it, fresh, hash_value);
    ITEM_set_cas(it, ITEM_get_cas(fresh)); /* which the reply takes from the old item */
    do_item_remove(fresh);
    return true;
}

/* `text` is a copy of the item's value. */
static enum delta_result_type change(actor *who, item *it, char *text, bool adds, uint64_t delta,
                                     char *digits, uint32_t hash_value)
{
    struct thread_stats *counters = &actor_thread(who)->stats;
    struct slab_stats *of_class = &counters->slab_stats[ITEM_clsid(it)];
    uint64_t number;

    if (!safe_strtoull(text, &number))
        return NON_NUMERIC;
    pthread_mutex_lock(&counters->mutex);
    ++*(adds ? &of_class->incr_hits : &of_class->decr_hits);
    pthread_mutex_unlock(&counters->mutex);

    number = adds ? number + delta : number - MIN(number, delta);
    size_t length = (size_t)(itoa_u64(number, digits) - digits);

    /* The hash table has one reference and we have one. Any other is a reader's. */
    if (it->refcount > 2)
        return replace(it, digits, length, hash_value) ? OK : EOM;
    memset(mempcpy(text, digits, length), ' ', (size_t)it->nbytes - 2 - length);
    overwrite(it, text);
    return OK;
}

enum delta_result_type number_change_locked(actor *who, const char *key, size_t key_length,
                                            bool adds, int64_t delta, char *digits, uint64_t *cas,
                                            uint32_t hash_value, item **changed)
{
    enum delta_result_type result =
        do_add_delta(who, key, key_length, adds, delta, digits, cas, hash_value, changed);
    item *it =
        result == NON_NUMERIC ? do_item_get(key, key_length, hash_value, who, DONT_UPDATE) : NULL;
    char *text = NULL;

    if (!it)
        return result;
    if (!(it->it_flags & ITEM_CHUNKED) || ITEM_ntotal(it) > largest_number_item) {
        result = NON_NUMERIC;
    } else if (cas && *cas != 0 && *cas != ITEM_get_cas(it)) {
        result = DELTA_ITEM_CAS_MISMATCH;
    } else if (!(text = calloc(1, (size_t)it->nbytes + 1))) {
        result = EOM;
    } else {
        value_copy(it, text, (size_t)it->nbytes);
        result = change(who, it, text, adds, (uint64_t)delta, digits, hash_value);
        free(text);
    }
    if (result == OK && cas)
        *cas = ITEM_get_cas(it);
    if (result == OK && changed)
        *changed = it;
    else
        do_item_remove(it);
    return result;
}

enum delta_result_type number_change(actor *who, const char *key, size_t key_length, bool adds,
                                     int64_t delta, char *digits, uint64_t *cas)
{
    uint32_t hash_value = keyspace_hash(calling_keyspace(), key, key_length);

    item_lock(hash_value);
    enum delta_result_type result =
        number_change_locked(who, key, key_length, adds, delta, digits, cas, hash_value, NULL);
    item_unlock(hash_value);
    return result;
}
