/* Prints "NAME: ok" or "NAME: FAILED" for each promise of the memcached_items interface. */
#include <errno.h>
#include <interfaces/memcached.h>
#include <interfaces/memcached_items.h>
#include <interfaces/owner.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    REGION_BYTES = 2 << 20,
    DAY = 24 * 60 * 60,
};

static struct janus_region region;
static char *bytes;
static uint64_t stream;
static uint32_t length, flags;

static void report(const char *name, bool holds)
{
    printf("%s: %s\n", name, holds ? "ok" : "FAILED");
}

static uint32_t put(size_t offset, const char *text)
{
    return (uint32_t)(stpcpy(bytes + offset, text) - (bytes + offset));
}

static long set_bytes(const char *key, const char *value, uint32_t size, int32_t expiry)
{
    const uint32_t header[] = {0xfedcba98, (uint32_t)expiry};
    uint32_t key_length = put(sizeof header, key);

    memcpy(bytes, header, sizeof header);
    memcpy(bytes + sizeof header + key_length, value, size);
    return memcached_items_set(region.id, 0, key_length, size);
}

static long get(const char *key, uint32_t room)
{
    return memcached_items_get(region.id, 0, put(0, key), room, &length, &flags);
}

static const char *say(const char *request)
{
    uint32_t consumed = 0, produced = 0;

    memcached_exchange(stream, 0, put(0, request), MEMCACHED_MAX_BYTES, &consumed, &produced);
    bytes[consumed + produced] = '\0';
    return bytes + consumed;
}

static bool answers(const char *request, const char *reply)
{
    return strcmp(say(request), reply) == 0;
}

static void try_beside_the_protocol(void)
{
    report("set is seen by the protocol",
           set_bytes("a", "one", 3, 0) == 0 &&
               answers("get a\r\n", "VALUE a 4275878552 3\r\none\r\nEND\r\n"));
    report("get sees the protocol", answers("set b 7 0 3\r\ntwo\r\n", "STORED\r\n") &&
                                        get("b", 3) == 0 && length == 3 && flags == 7 &&
                                        memcmp(bytes, "btwo", 4) == 0);
    bytes[2] = '-';
    report("too little room", get("b", 2) == 1 && length == 3 && bytes[2] == '-');
    report("delete", memcached_items_delete(region.id, 0, put(0, "b")) == 0 &&
                         memcached_items_delete(region.id, 0, 1) == -ENOENT &&
                         get("b", 3) == -ENOENT);
    const char *stats = say("stats\r\n");
    report("statistics", strstr(stats, "cmd_get 3\r") && strstr(stats, "cmd_set 2\r") &&
                             strstr(stats, "get_hits 2\r") && strstr(stats, "get_misses 1\r") &&
                             strstr(stats, "delete_hits 1\r") &&
                             strstr(stats, "delete_misses 1\r"));
}

/* Within the few seconds by which memcached's clock may differ from ours. */
static bool lives_for(int32_t expiry, long seconds)
{
    set_bytes("e", "", 0, expiry);
    const char *reply = say("mg e t\r\n");
    return strncmp(reply, "HD t", 4) == 0 && labs(strtol(reply + 4, NULL, 10) - seconds) < 5;
}

static void try_expiry(void)
{
    report("expiry", lives_for(0, -1) && lives_for(30 * DAY, 30L * DAY) &&
                         lives_for((int32_t)time(NULL) + 1000, 1000) &&
                         set_bytes("e", "", 0, -1) == 0 && get("e", 0) == -ENOENT &&
                         set_bytes("e", "", 0, 30 * DAY + 1) == 0 && get("e", 0) == -ENOENT);
}

/* Large values lie in chunks, and the line end may be split over two. */
static void try_sizes(void)
{
    static char pattern[(1 << 20) + 1];
    bool intact = true;

    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (char)(i % 251);
    for (uint32_t size = 3990; size < 4060; size++) {
        intact &= set_bytes("v", pattern, size, 0) == 0 && get("v", size) == 0 && length == size &&
                  memcmp(bytes + 1, pattern, size) == 0 &&
                  strcmp(strchr(say("get v\r\n"), '\n') + 1 + size, "\r\nEND\r\n") == 0;
    }
    report("large values", intact && set_bytes("v", pattern, 1048000, 0) == 0 &&
                               get("v", 1 << 20) == 0 && memcmp(bytes + 1, pattern, 1048000) == 0);
    report("too large", set_bytes("v", pattern, 1 << 20, 0) == -E2BIG && get("v", 0) == -ENOENT);
}

static long get_many(const char *keys, uint32_t room)
{
    return memcached_items_get_many(region.id, 0, put(0, keys), room, &length, &flags);
}

static void try_many(void)
{
    static const char expected[] = "\1a\2no\1a"
                                   "\3\0\0\0\x98\xba\xdc\xfe"
                                   "one"
                                   "\xff\xff\xff\x7f\0\0\0\0"
                                   "\3\0\0\0\x98\xba\xdc\xfe"
                                   "one";

    report("many", get_many("\1a\2no\1a", 30) == 0 && length == 7 && flags == 30 &&
                       memcmp(bytes, expected, sizeof expected - 1) == 0);
    report("many with too little room", get_many("\1a\2no\1a", 29) == 0 && length == 5 &&
                                            flags == 19 && get_many("\1a\2no", 18) == 0 &&
                                            length == 2 && flags == 11);
}

static bool all_refuse(uint32_t id, uint32_t offset, uint32_t key_length, long error)
{
    return memcached_items_get(id, offset, key_length, 0, &length, &flags) == error &&
           memcached_items_set(id, offset, key_length, 0) == error &&
           memcached_items_delete(id, offset, key_length) == error;
}

static void try_bad_arguments(void)
{
    uint64_t unused;
    uint32_t theirs = 0;

    bool cut_short = get_many("\1a\3no", 100) == -EINVAL;
    memset(bytes, 251, 252);
    report("bad keys",
           cut_short && all_refuse(region.id, 0, 0, -EINVAL) &&
               all_refuse(region.id, 0, 251, -EINVAL) &&
               memcached_items_get_many(region.id, 0, 252, 8, &length, &flags) == -EINVAL &&
               memcached_items_delete(region.id, 0, 250) == -ENOENT);
    report("bytes outside the region",
           all_refuse(region.id, REGION_BYTES - 1, 2, -EFAULT) && get("a", UINT32_MAX) == -EFAULT &&
               get_many("\1a", UINT32_MAX) == -EFAULT &&
               memcached_items_set(region.id, 0, 1, UINT32_MAX) == -EFAULT &&
               memcached_items_set(region.id, REGION_BYTES - 9, 1, 1) == -EFAULT);
    owner_reveal(&unused, &theirs);
    report("another's region", all_refuse(theirs, 0, 1, -EFAULT));
}

int main(void)
{
    if (memcached_items_share(REGION_BYTES, &region) < 0 ||
        memcached_open(MEMCACHED_STREAM, region.id, &stream) < 0)
        return 1;
    bytes = region.base;
    try_beside_the_protocol();
    try_expiry();
    try_sizes();
    try_many();
    try_bad_arguments();
    return 0;
}
