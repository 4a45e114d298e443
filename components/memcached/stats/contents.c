/* The stats commands that describe a keyspace's items: items, slabs, sizes and cachedump. */
#include <stdlib.h>
#include <sys/param.h>

#include "../store/items.h"
#include "lines.h"

enum {
    SIZE_STEP = 32,
    MAX_SIZE_BUCKETS = 1 << 16,
    MAX_DUMP_BYTES = 2 << 20,
    MAX_DUMP_LINE_BYTES = KEY_MAX_LENGTH + 64,
};

struct class_census {
    uint64_t bytes;
    uint32_t items;
    rel_time_t age;
};

static bool count_in_class(item *it, void *classes)
{
    struct class_census *class = (struct class_census *)classes + ITEM_clsid(it);

    class->items++;
    class->bytes += ITEM_ntotal(it);
    class->age = MAX(class->age, current_time - it->time);
    return true;
}

static void add_totals(struct keyspace *keyspace, ADD_STAT add_stats, conn *c)
{
    uint64_t evicted = 0, reclaimed = 0;

    for (int class = 0; class < MAX_NUMBER_OF_SLAB_CLASSES; class ++) {
        evicted += keyspace->counts.classes[class].evicted;
        reclaimed += keyspace->counts.classes[class].reclaimed;
    }
    APPEND_STAT("bytes", "%lu", keyspace->item_bytes)
    APPEND_STAT("curr_items", "%lu", keyspace->items)
    APPEND_STAT("total_items", "%lu", keyspace->counts.total_items)
    APPEND_STAT("expired_unfetched", "%lu", keyspace->counts.expired_unfetched)
    APPEND_STAT("evicted_unfetched", "%lu", keyspace->counts.evicted_unfetched)
    APPEND_STAT("evictions", "%lu", evicted)
    APPEND_STAT("reclaimed", "%lu", reclaimed)
}

static void add_items(struct keyspace *keyspace, conn *upstream)
{
    struct class_census classes[MAX_NUMBER_OF_SLAB_CLASSES] = {0};

    items_visit(keyspace, count_in_class, classes);
    for (unsigned class = 0; class < MAX_NUMBER_OF_SLAB_CLASSES; class ++) {
        const struct class_counts *counts = &keyspace->counts.classes[class];

        if (classes[class].items == 0)
            continue;
        add_number(upstream, "items:", class, "number", classes[class].items);
        add_number(upstream, "items:", class, "age", classes[class].age);
        add_number(upstream, "items:", class, "mem_requested", classes[class].bytes);
        add_number(upstream, "items:", class, "evicted", counts->evicted);
        add_number(upstream, "items:", class, "outofmemory", counts->outofmemory);
        add_number(upstream, "items:", class, "reclaimed", counts->reclaimed);
    }
}

static void add_slabs(struct keyspace *keyspace, ADD_STAT add_stats, conn *c)
{
    struct class_census classes[MAX_NUMBER_OF_SLAB_CLASSES] = {0};
    struct thread_stats requests;
    unsigned active = 0;

    items_visit(keyspace, count_in_class, classes);
    threadlocal_stats_aggregate(&requests);
    for (unsigned class = 0; class < MAX_NUMBER_OF_SLAB_CLASSES; class ++) {
        const struct slab_stats *counts = &requests.slab_stats[class];

        if (classes[class].items == 0 && counts->set_cmds == 0)
            continue;
        active++;
        add_number(c, "", class, "chunk_size", slabs_size((int)class));
        add_number(c, "", class, "used_chunks", classes[class].items);
        add_number(c, "", class, "get_hits", counts->get_hits);
        add_number(c, "", class, "cmd_set", counts->set_cmds);
        add_number(c, "", class, "delete_hits", counts->delete_hits);
        add_number(c, "", class, "incr_hits", counts->incr_hits);
        add_number(c, "", class, "decr_hits", counts->decr_hits);
        add_number(c, "", class, "cas_hits", counts->cas_hits);
        add_number(c, "", class, "cas_badval", counts->cas_badval);
        add_number(c, "", class, "touch_hits", counts->touch_hits);
    }
    APPEND_STAT("active_slabs", "%u", active)
    APPEND_STAT("total_malloced", "%zu", keyspace->holding.page_count * pages.bytes)
}

/* Wider than memcached's only where -I would need too many. */
static size_t bucket_bytes(void)
{
    return SIZE_STEP *
           howmany((size_t)settings.item_size_max, (size_t)SIZE_STEP * MAX_SIZE_BUCKETS);
}

static bool count_by_size(item *it, void *buckets)
{
    ((uint32_t *)buckets)[howmany(ITEM_ntotal(it), bucket_bytes())]++;
    return true;
}

static void add_sizes(struct keyspace *keyspace, ADD_STAT add_stats, conn *c)
{
    size_t count = howmany((size_t)settings.item_size_max, bucket_bytes()) + 1;
    uint32_t *buckets = keyspace->sizes_enabled ? calloc(count, sizeof *buckets) : NULL;

    if (!buckets) {
        APPEND_STAT("sizes_status", "%s", keyspace->sizes_enabled ? "error" : "disabled")
        return;
    }
    items_visit(keyspace, count_by_size, buckets);
    for (size_t i = 0; i < count; i++) {
        char name[INCR_MAX_STORAGE_LEN];

        if (buckets[i] == 0)
            continue;
        snprintf(name, sizeof name, "%zu", i * bucket_bytes());
        APPEND_STAT(name, "%u", buckets[i])
    }
    free(buckets);
}

static bool is_word(const char *text, int length, const char *word)
{
    return (size_t)length == strlen(word) && memcmp(text, word, (size_t)length) == 0;
}

bool get_stats(const char *group, int length, ADD_STAT add_stats, void *c)
{
    struct keyspace *keyspace = calling_keyspace();

    if (!group) {
        add_totals(keyspace, add_stats, c);
        return true;
    }
    if (is_word(group, length, "sizes_enable") || is_word(group, length, "sizes_disable")) {
        keyspace->sizes_enabled = is_word(group, length, "sizes_enable");
        /* As in memcached, this reply has no END. */
        APPEND_STAT("sizes_status", "%s", keyspace->sizes_enabled ? "enabled" : "disabled")
        return true;
    }
    if (is_word(group, length, "items"))
        add_items(keyspace, c);
    else if (is_word(group, length, "slabs"))
        add_slabs(keyspace, add_stats, c);
    else if (is_word(group, length, "sizes"))
        add_sizes(keyspace, add_stats, c);
    else
        return false;
    add_stats(NULL, 0, NULL, 0, c);
    return true;
}

struct dump {
    FILE *file;
    unsigned class;
    unsigned items_left;
};

static bool dump_item(item *it, void *context)
{
    struct dump *dump = context;

    if (ITEM_clsid(it) != dump->class || it->it_flags & ITEM_KEY_BINARY)
        return true;
    fprintf(dump->file, "ITEM %.*s [%d b; %ld s]\r\n", it->nkey, ITEM_key(it), it->nbytes - 2,
            it->exptime ? it->exptime + process_started : 0);
    return --dump->items_left > 0 && ftell(dump->file) < MAX_DUMP_BYTES - 2 * MAX_DUMP_LINE_BYTES;
}

char *item_cachedump(const unsigned class, const unsigned limit, unsigned *bytes)
{
    char *text = NULL;
    size_t length = 0;
    struct dump dump = {open_memstream(&text, &length), class, limit ? limit : UINT_MAX};

    *bytes = 0;
    if (!dump.file)
        return NULL;
    items_visit(calling_keyspace(), dump_item, &dump);
    fputs("END\r\n", dump.file);
    bool failed = ferror(dump.file);
    if (fclose(dump.file) != 0 || failed) {
        free(text);
        return NULL;
    }
    *bytes = (unsigned)length;
    return text;
}
