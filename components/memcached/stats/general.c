/* The plain `stats` command, its settings and its reset, as one keyspace sees them. */
#include <stdarg.h>
#include <string.h>

#include "../state/clients.h"
#include "../store/shares.h"
#include "prefixes.h"

/* How names start whose figures would tell one keyspace what the others do. */
static const char *const of_whole_server[] = {
    "connection_structures",
    "hash_bytes",
    "hash_is_expanding",
    "hash_power_level",
    "log_",
    "lru_crawler_running",
    "lru_crawler_starts",
    "lru_maintainer_jug",
    "malloc_fails",
    "read_buf_bytes",
    "read_buf_count",
    "response_obj_bytes",
};

static bool is_hidden(const char *name)
{
    for (size_t i = 0; keyspace_count > 1 && i < sizeof of_whole_server / sizeof(char *); i++) {
        if (strncmp(name, of_whole_server[i], strlen(of_whole_server[i])) == 0)
            return true;
    }
    return false;
}

/* Writes the keyspace's own value for a name that memcached has one for the whole server of. */
static bool write_own_value(const struct keyspace *keyspace, const char *name, char *value)
{
    const struct {
        const char *name;
        uint64_t value;
        bool is_switch;
    } own[] = {
        {"curr_connections", keyspace->connections, false},
        {"total_connections", keyspace->counts.total_connections, false},
        {"rejected_connections", keyspace->counts.rejected_connections, false},
        {"limit_maxbytes", shares.bytes, false},
        {"oldest", keyspace->oldest_live, false},
        {"verbosity", settings.verbose ? settings.verbose : keyspace->is_verbose, false},
        {"detail_enabled", keyspace->detail_enabled, true},
        {"track_sizes", keyspace->sizes_enabled, true},
    };

    for (size_t i = 0; i < sizeof own / sizeof *own; i++) {
        if (strcmp(name, own[i].name) != 0)
            continue;
        if (own[i].is_switch)
            snprintf(value, STAT_VAL_LEN, "%s", own[i].value ? "yes" : "no");
        else
            snprintf(value, STAT_VAL_LEN, "%lu", own[i].value);
        return true;
    }
    return false;
}

/* Each of memcached's general figures and settings passes through here. */
void append_stat(const char *name, ADD_STAT add_stats, conn *upstream, const char *format, ...)
{
    char value[STAT_VAL_LEN];
    va_list arguments;

    if (is_hidden(name))
        return;
    va_start(arguments, format);
    if (!write_own_value(calling_keyspace(), name, value))
        vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    add_stats(name, (uint16_t)strlen(name), value, (uint32_t)strlen(value), upstream);
}

static void add_counts(struct thread_stats *sum, const struct thread_stats *part)
{
#define X(name) sum->name += part->name;
    THREAD_STATS_FIELDS
#undef X
    for (int class = 0; class < MAX_NUMBER_OF_SLAB_CLASSES; class ++) {
#define X(name) sum->slab_stats[class].name += part->slab_stats[class].name;
        SLAB_STATS_FIELDS
#undef X
    }
    for (int list = 0; list < POWER_LARGEST; list++)
        sum->slab_stats[CLEAR_LRU(list)].get_hits += part->lru_hits[list];
}

void threadlocal_stats_aggregate(struct thread_stats *sum)
{
    struct client *client;

    memset(sum, 0, sizeof *sum);
    SLIST_FOREACH(client, &calling_keyspace()->clients, in_keyspace)
    {
        pthread_mutex_lock(&client->thread.stats.mutex);
        add_counts(sum, &client->thread.stats);
        pthread_mutex_unlock(&client->thread.stats.mutex);
    }
    for (unsigned i = 0; i < worker_count; i++) {
        const cache_t *buffers = workers[i].upstream->rbuf_cache;

        sum->read_buf_count += (uint64_t)buffers->total;
        sum->read_buf_bytes += (uint64_t)buffers->total * READ_BUFFER_SIZE;
        sum->read_buf_bytes_free += (uint64_t)buffers->freecurr * READ_BUFFER_SIZE;
    }
}

/* Two of the fields count what exists now. The budget reads one, without this lock. */
static void reset_counts(struct thread_stats *counts)
{
    pthread_mutex_lock(&counts->mutex);
#define X(name)                                                                                    \
    if (&counts->name != &counts->response_obj_count &&                                            \
        &counts->name != &counts->response_obj_bytes)                                              \
        counts->name = 0;
    THREAD_STATS_FIELDS
#undef X
    memset(counts->slab_stats, 0, sizeof counts->slab_stats);
    memset(counts->lru_hits, 0, sizeof counts->lru_hits);
    pthread_mutex_unlock(&counts->mutex);
}

void stats_reset(void)
{
    struct keyspace *keyspace = calling_keyspace();
    struct client *client;

    SLIST_FOREACH(client, &keyspace->clients, in_keyspace)
    {
        reset_counts(&client->thread.stats);
    }
    memset(&keyspace->counts, 0, sizeof keyspace->counts);
    prefixes_clear(keyspace);
    if (keyspace_count == 1) {
        STATS_LOCK();
        stats = (struct stats){0};
        STATS_UNLOCK();
    }
}
