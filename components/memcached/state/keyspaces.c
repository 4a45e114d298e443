#include "keyspaces.h"

#include <err.h>
#include <janus/tables.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct keyspace *keyspaces;
unsigned keyspace_count;
struct keyspace **JANUS_BY_COMPONENT(keyspace_of_client);

/* Takes the next "CLIENT:KEYSPACE," from the text. */
static bool next_pair(char **text, unsigned *client, unsigned *keyspace)
{
    if (!*text || !**text)
        return false;
    *client = (unsigned)strtoul(*text, text, 10);
    *keyspace = (unsigned)strtoul(*text + 1, text, 10);
    ++*text;
    return true;
}

unsigned keyspaces_count_clients(void)
{
    unsigned count = 0, client, number;

    for (char *text = getenv("janus.keyspaces"); next_pair(&text, &client, &number);)
        count++;
    return count;
}

void keyspaces_start(void)
{
    /* Odd, so that the salts of up to 2^n keyspaces differ in their lowest n bits. */
    const uint32_t salt_step = 0x9e3779b1;
    char *const pairs = getenv("janus.keyspaces");
    unsigned client, number;

    keyspace_count = 1;
    for (char *text = pairs; next_pair(&text, &client, &number);)
        keyspace_count = MAX(keyspace_count, number + 1);
    if (keyspace_count > 1ULL << hashpower)
        errx(EXIT_FAILURE, "options: hashpower is too low for %u keyspaces", keyspace_count);
    keyspaces = aligned_alloc(_Alignof(struct keyspace), keyspace_count * sizeof *keyspaces);
    if (!keyspaces)
        errx(EXIT_FAILURE, "its memory is too small for %u keyspaces", keyspace_count);

    for (number = 0; number < keyspace_count; number++) {
        keyspaces[number] = (struct keyspace){
            .salt = number * salt_step,
            .last_cas = CAS_BEFORE_FIRST,
            .detail_enabled = settings.detail_enabled,
            .sizes_enabled = item_stats_sizes_status(),
        };
        pthread_mutex_init(&keyspaces[number].slots_lock, NULL);
        TAILQ_INIT(&keyspaces[number].slots);
        holding_init(&keyspaces[number].holding);
    }
    for (char *text = pairs; next_pair(&text, &client, &number);)
        keyspace_of_client[client] = &keyspaces[number];
}

void keyspace_report(struct keyspace *keyspace, const char *event)
{
    rel_time_t now = current_time;

    /* At most a line a second, so that no client floods the console. */
    if (keyspace->is_verbose && atomic_exchange(&keyspace->last_report, now) != now)
        warnx("keyspace %td: %s", keyspace - keyspaces, event);
}
