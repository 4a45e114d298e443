/*
 * Sets, gets and deletes at random through the typed interface, and checks each answer against
 * what it stored. A modest one keeps its share of 341K nearly full, and may lose nothing.
 */
#include <err.h>
#include <errno.h>
#include <interfaces/memcached_items.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEYS = 2000,
    MAX_VALUE_BYTES = 30000,
    MODEST_BYTES = 320 << 10,
    ITEM_OVERHEAD = 88,
};

static struct janus_region region;
static char *bytes;
static struct {
    uint32_t length;
    uint32_t stamp; /* its flags, and the seed of its bytes; 0 if it is absent */
} stored[KEYS];
static size_t stored_bytes;
static unsigned hits, losses;

/* With the headers of its chunks. */
static size_t cost(uint32_t length)
{
    return ITEM_OVERHEAD + length + (length > 900 ? 112 + length / 16 : 0);
}

static void forget(unsigned key)
{
    stored_bytes -= stored[key].stamp ? cost(stored[key].length) : 0;
    stored[key].stamp = 0;
}

static void fill(char *value, uint32_t length, uint32_t stamp)
{
    for (uint32_t at = 0; at < length; at += 64)
        memset(value + at, (char)(stamp + at / 64), length - at < 64 ? length - at : 64);
}

static void set(unsigned key, uint32_t length)
{
    const uint32_t header[2] = {(uint32_t)random() | 1};
    int key_length = sprintf(bytes + sizeof header, "%u", key);

    memcpy(bytes, header, sizeof header);
    fill(bytes + sizeof header + key_length, length, header[0]);
    long status = memcached_items_set(region.id, 0, key_length, length);
    if (status < 0)
        errx(EXIT_FAILURE, "set: %s", janus_strerror(status));
    forget(key);
    stored[key].length = length;
    stored[key].stamp = header[0];
    stored_bytes += cost(length);
}

static void get(unsigned key)
{
    static char expected[MAX_VALUE_BYTES];
    int key_length = sprintf(bytes, "%u", key);
    uint32_t length = 0, flags = 0;

    if (memcached_items_get(region.id, 0, key_length, MAX_VALUE_BYTES, &length, &flags) != 0) {
        losses += stored[key].stamp != 0;
        forget(key);
        return;
    }
    fill(expected, length, flags);
    if (flags != stored[key].stamp || length != stored[key].length ||
        memcmp(bytes + key_length, expected, length) != 0)
        errx(EXIT_FAILURE, "key %u has a wrong value", key);
    hits++;
}

static void delete (unsigned key)
{
    long status = memcached_items_delete(region.id, 0, sprintf(bytes, "%u", key));

    if (status == 0 && !stored[key].stamp)
        errx(EXIT_FAILURE, "key %u was somebody else's", key);
    losses += status != 0 && stored[key].stamp;
    forget(key);
}

int main(void)
{
    const char *rounds = getenv("rounds");
    bool greedy = getenv("greedy");

    if (!rounds || memcached_items_share((size_t)2 * MAX_VALUE_BYTES, &region) < 0)
        return EXIT_FAILURE;
    bytes = region.base;
    srandom(2 * janus_core() + greedy + 1);
    for (unsigned long left = strtoul(rounds, NULL, 10); left > 0; left--) {
        uint32_t length = random() % (random() % (greedy ? 4 : 50) ? 300 : MAX_VALUE_BYTES);

        while (!greedy && stored_bytes + cost(length) > MODEST_BYTES)
            delete (random() % KEYS);
        set(random() % KEYS, length);
        get(random() % KEYS);
    }
    for (unsigned key = 0; key < KEYS; key++)
        get(key);
    printf("%u hits, %u lost\n", hits, losses);
    return 0;
}
