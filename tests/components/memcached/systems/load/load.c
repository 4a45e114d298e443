/*
 * Threads store and check items of their own until memcached's hash table has grown, and count
 * their rounds through one connection that they share.
 */
#include <err.h>
#include <interfaces/memcached.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    THREADS = 2,
    KEYS = 1500, /* of each thread: together, more than the first table holds */
    KEYS_PER_ROUND = 50,
    HALF_SLICE = 8 << 10,
};

/* A thread's slice of the region, and the request that it is building there. */
struct slice {
    uint32_t offset;
    uint32_t length;
};

static struct janus_region region;
static uint64_t common_connection;
static uint32_t main_thread;
static atomic_uint rounds;

__attribute__((format(printf, 2, 3))) static void add(struct slice *slice, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    slice->length +=
        vsprintf((char *)region.base + slice->offset + slice->length, format, arguments);
    va_end(arguments);
}

static const char *submit(struct slice *slice, uint64_t connection)
{
    char *reply = (char *)region.base + slice->offset + slice->length;
    uint32_t consumed = 0;
    uint32_t produced = 0;

    long status = memcached_exchange(connection, slice->offset, slice->length, HALF_SLICE,
                                     &consumed, &produced);
    if (status != MEMCACHED_IDLE || consumed != slice->length)
        errx(EXIT_FAILURE, "exchange returned %ld", status);
    slice->length = 0;
    reply[produced] = '\0';
    return reply;
}

static void run_round(struct slice *slice, uint64_t connection, unsigned first_key, bool store)
{
    char expected[HALF_SLICE];
    size_t length = 0;

    for (unsigned key = first_key; key < first_key + KEYS_PER_ROUND; key++) {
        if (store)
            add(slice, "ms %u:%u 8 q\r\n%04u%04u\r\n", janus_thread(), key, janus_thread(), key);
        add(slice, "mg %u:%u v\r\n", janus_thread(), key);
        length += (size_t)sprintf(expected + length, "VA 8\r\n%04u%04u\r\n", janus_thread(), key);
    }
    if (strcmp(submit(slice, connection), expected) != 0)
        errx(EXIT_FAILURE, "a wrong value among the keys from %u", first_key);

    add(slice, "ma rounds%u N0 J1\r\n", main_thread);
    submit(slice, common_connection);
    rounds++;
}

static bool table_has_grown(struct slice *slice, uint64_t connection)
{
    add(slice, "stats\r\n");
    const char *stats = submit(slice, connection);
    return strstr(stats, "hash_power_level 13") && strstr(stats, "hash_is_expanding 0");
}

static void *run_thread(void *slice)
{
    uint64_t connection = 0;
    bool grown = false;

    if (memcached_open(MEMCACHED_STREAM, region.id, &connection) < 0)
        errx(EXIT_FAILURE, "cannot connect");
    for (unsigned pass = 0; !grown; pass++) {
        grown = pass > 0 && table_has_grown(slice, connection);
        for (unsigned key = 0; key < KEYS; key += KEYS_PER_ROUND)
            run_round(slice, connection, key, pass == 0);
    }
    return NULL;
}

int main(void)
{
    struct slice slices[THREADS];
    pthread_t threads[THREADS];

    main_thread = janus_thread();
    if (memcached_share((size_t)THREADS * 2 * HALF_SLICE, &region) < 0 ||
        memcached_open(MEMCACHED_STREAM, region.id, &common_connection) < 0)
        errx(EXIT_FAILURE, "cannot connect");
    for (unsigned i = 0; i < THREADS; i++) {
        slices[i] = (struct slice){.offset = i * 2 * HALF_SLICE};
        if (pthread_create(&threads[i], NULL, run_thread, &slices[i]) != 0)
            errx(EXIT_FAILURE, "cannot start a thread");
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    add(&slices[0], "mg rounds%u v\r\n", main_thread);
    const char *counted = strchr(submit(&slices[0], common_connection), '\n');
    printf("ran %u rounds, memcached counted %lu\n", rounds, strtoul(counted, NULL, 10));
    return 0;
}
