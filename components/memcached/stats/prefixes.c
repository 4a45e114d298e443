/* Stands in for memcached's stats_prefix.c, whose one table grows without a limit. */
#include "prefixes.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_PREFIXES = 64,
    NAME_BYTES = 2048,    /* of all of them */
    MAX_LINE_BYTES = 128, /* without the name */
};

struct prefix {
    uint64_t gets, hits, sets, deletes;
    uint16_t name_at, name_length;
};

struct prefixes {
    unsigned count;
    unsigned name_bytes;
    struct prefix known[MAX_PREFIXES];
    struct prefix others;
    char names[NAME_BYTES];
};

static pthread_mutex_t prefixes_lock = PTHREAD_MUTEX_INITIALIZER;
static char delimiter;

void stats_prefix_init(char chosen)
{
    delimiter = chosen;
}

static struct prefix *find(struct prefixes *table, const char *name, size_t length)
{
    struct prefix *prefix = table->known;

    for (; prefix < table->known + table->count; prefix++) {
        if (prefix->name_length == length &&
            memcmp(table->names + prefix->name_at, name, length) == 0)
            return prefix;
    }
    if (table->count == MAX_PREFIXES || table->name_bytes + length > NAME_BYTES)
        return &table->others;
    prefix->name_at = (uint16_t)table->name_bytes;
    prefix->name_length = (uint16_t)length;
    memcpy(table->names + table->name_bytes, name, length);
    table->name_bytes += (unsigned)length;
    table->count++;
    return prefix;
}

static __attribute__((noinline)) void record(const char *key, size_t length, struct prefix request)
{
    struct keyspace *keyspace = calling_keyspace();
    const char *end = memchr(key, delimiter, strnlen(key, length));

    if (!end)
        return;
    pthread_mutex_lock(&prefixes_lock);
    if (!keyspace->prefixes)
        keyspace->prefixes = calloc(1, sizeof(struct prefixes));
    if (keyspace->prefixes) {
        struct prefix *prefix = find(keyspace->prefixes, key, (size_t)(end - key));

        prefix->gets += request.gets;
        prefix->hits += request.hits;
        prefix->sets += request.sets;
        prefix->deletes += request.deletes;
    }
    pthread_mutex_unlock(&prefixes_lock);
}

void stats_prefix_record_get(const char *key, const size_t length, const bool is_hit)
{
    record(key, length, (struct prefix){.gets = 1, .hits = is_hit});
}

void stats_prefix_record_set(const char *key, const size_t length)
{
    record(key, length, (struct prefix){.sets = 1});
}

void stats_prefix_record_delete(const char *key, const size_t length)
{
    record(key, length, (struct prefix){.deletes = 1});
}

void prefixes_clear(struct keyspace *keyspace)
{
    pthread_mutex_lock(&prefixes_lock);
    free(keyspace->prefixes);
    keyspace->prefixes = NULL;
    pthread_mutex_unlock(&prefixes_lock);
}

static int print(char *to, const struct prefix *prefix, const char *name, int length)
{
    return sprintf(to, "PREFIX %.*s get %lu hit %lu set %lu del %lu\r\n", length, name,
                   prefix->gets, prefix->hits, prefix->sets, prefix->deletes);
}

char *stats_prefix_dump(int *length)
{
    char *text = malloc(NAME_BYTES + (MAX_PREFIXES + 2) * MAX_LINE_BYTES);

    *length = 0;
    if (!text)
        return NULL;
    pthread_mutex_lock(&prefixes_lock);
    const struct prefixes *table = calling_keyspace()->prefixes;
    for (unsigned i = 0; table && i < table->count; i++) {
        const struct prefix *prefix = &table->known[i];

        *length +=
            print(text + *length, prefix, table->names + prefix->name_at, prefix->name_length);
    }
    /* No prefix holds the delimiter, so that can name the rest. */
    if (table && table->others.gets + table->others.sets + table->others.deletes > 0)
        *length += print(text + *length, &table->others, &delimiter, 1);
    pthread_mutex_unlock(&prefixes_lock);
    *length += sprintf(text + *length, "END\r\n");
    return text;
}
