/* Sends long gets, and reads their replies, a segment at a time. Run it on the instruction clock.
 */
#include <err.h>
#include <interfaces/memcached.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SEGMENT = 1460,
    MOST_KEYS = 20000,
};

static const char word[] = " a-key-that-is-forty-bytes-long-all-in-all";
static struct janus_region region;
static uint64_t stream;

static size_t ask(const char *request, size_t length)
{
    size_t received = 0;
    long status = MEMCACHED_IDLE;

    while (length > 0 || status == MEMCACHED_MORE) {
        uint32_t part = length < SEGMENT ? length : SEGMENT, consumed = 0, produced = 0;

        memcpy(region.base, request, part);
        status = memcached_exchange(stream, 0, part, SEGMENT, &consumed, &produced);
        if (status != MEMCACHED_IDLE && status != MEMCACHED_MORE)
            errx(EXIT_FAILURE, "exchange returned %ld", status);
        request += consumed;
        length -= consumed;
        received += produced;
    }
    return received;
}

static void get(unsigned keys)
{
    static char line[MOST_KEYS * sizeof word];
    char *end = stpcpy(line, "get");

    for (unsigned i = 0; i < keys; i++)
        end = stpcpy(end, word);
    end = stpcpy(end, "\r\n");

    uint64_t start = janus_now();
    size_t received = ask(line, (size_t)(end - line));
    printf("%u keys: %zu bytes, %lu instructions\n", keys, received, janus_now() - start);
}

int main(void)
{
    char request[100];

    if (memcached_share((size_t)2 * SEGMENT, &region) < 0 ||
        memcached_open(MEMCACHED_STREAM, region.id, &stream) < 0)
        return EXIT_FAILURE;
    ask(request, (size_t)sprintf(request, "set%s 0 0 1\r\nx\r\n", word));
    get(MOST_KEYS); /* so that the heap has grown */
    for (unsigned keys = MOST_KEYS / 8; keys <= MOST_KEYS; keys *= 2)
        get(keys);
    return 0;
}
