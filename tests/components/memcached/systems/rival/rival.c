/*
 * Sets, gets and deletes the keys that its replicas use too, through both interfaces, until the
 * hash table has grown and items have been evicted. A value is one byte repeated, as its flags say.
 */
#include <err.h>
#include <errno.h>
#include <interfaces/memcached.h>
#include <interfaces/memcached_items.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROOM = 16 << 10,
    HOT_KEYS = 4,
    SMALL_KEYS = 20000,
    LARGE_KEYS = 2000,
    LARGE_BYTES = 4000,
};

static struct janus_region region;
static char *bytes;
static uint64_t stream;
static unsigned hits, others;

static long must(long status, const char *what)
{
    if (status < 0 && status != -ENOENT)
        errx(EXIT_FAILURE, "%s: %s", what, janus_strerror(status));
    return status;
}

static char *say(int length)
{
    uint32_t consumed = 0, produced = 0;

    must(memcached_exchange(stream, 0, length, ROOM, &consumed, &produced), "exchange");
    bytes[length + produced] = '\0';
    return bytes + length;
}

static uint32_t length_of(unsigned key, uint32_t flags)
{
    return (key >= SMALL_KEYS ? LARGE_BYTES : 0) + 1 + flags % 16;
}

static void set(unsigned key)
{
    const uint32_t header[2] = {janus_core() << 8 | (uint8_t)random()};
    int key_length = sprintf(bytes + sizeof header, "%u", key);

    memcpy(bytes, header, sizeof header);
    memset(bytes + sizeof header + key_length, (uint8_t)header[0], length_of(key, header[0]));
    must(memcached_items_set(region.id, 0, key_length, length_of(key, header[0])), "set");
}

static void check(unsigned key, const char *value, uint32_t length, uint32_t flags)
{
    if (length != length_of(key, flags) || value[0] != (char)flags ||
        memcmp(value, value + 1, length - 1) != 0)
        errx(EXIT_FAILURE, "key %u has a wrong value", key);
    hits++;
    others += flags >> 8 != janus_core();
}

static void get_typed(unsigned key)
{
    int key_length = sprintf(bytes, "%u", key);
    uint32_t length = 0, flags = 0;

    if (must(memcached_items_get(region.id, 0, key_length, ROOM, &length, &flags), "get") == 0)
        check(key, bytes + key_length, length, flags);
}

static void get_by_protocol(unsigned key)
{
    char *next = say(sprintf(bytes, "mg %u v f\r\n", key));

    if (strcmp(next, "EN\r\n") != 0) {
        uint32_t length = strtoul(next + strlen("VA "), &next, 10);
        uint32_t flags = strtoul(next + strlen(" f"), &next, 10);
        check(key, next + strlen("\r\n"), length, flags);
    }
}

static void run_round(void)
{
    unsigned hot = random() % HOT_KEYS;

    set(random() % SMALL_KEYS);
    get_typed(random() % SMALL_KEYS);
    get_by_protocol(hot);
    set(hot);
    get_typed(random() % HOT_KEYS);
    if (random() % 8 == 0) {
        set(SMALL_KEYS + random() % LARGE_KEYS);
        get_by_protocol(SMALL_KEYS + random() % LARGE_KEYS);
        must(memcached_items_delete(region.id, 0, sprintf(bytes, "%u", hot)), "delete");
        memcached_close(stream);
        must(memcached_open(MEMCACHED_STREAM, region.id, &stream), "open");
    }
}

static bool has_grown_and_evicted(void)
{
    const char *stats = say(sprintf(bytes, "stats\r\n"));

    return !strstr(stats, "hash_power_level 12") && strstr(stats, "hash_is_expanding 0") &&
           !strstr(stats, " evictions 0\r");
}

int main(void)
{
    const char *rounds = getenv("rounds");
    unsigned long least = rounds ? strtoul(rounds, NULL, 10) : 0;

    must(memcached_share((size_t)2 * ROOM, &region), "share");
    must(memcached_open(MEMCACHED_STREAM, region.id, &stream), "open");
    bytes = region.base;
    srandom(janus_core() + 1);
    for (unsigned round = 1; round < least || round % 100 != 0 || !has_grown_and_evicted(); round++)
        run_round();
    printf("core %u: %u hits, %u of others' values\n", janus_core(), hits, others);
    return 0;
}
