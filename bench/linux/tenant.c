/* The aggregating tenant as a process, which asks a stock memcached over a Unix socket. */
#include <errno.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "bench/aggregates.h"
#include "bench/linux/linux.h"
#include "components/aggregating-tenant/aggregate.c"

enum {
    TENANT_PORT = 11212,
    FRAME_BYTES = 8, /* before each of memcached's datagrams */
};

static int memcached = -1;
static char answer[AGGREGATE_MAX_REPLY];

/* Returns the answer's length. No value here holds its `ending`. */
static long ask(const char *request, size_t length, const char *ending)
{
    long ending_length = (long)strlen(ending);
    long total = 0;

    meter_check(write(memcached, request, length) == (long)length, "cannot write to memcached");
    while (total < ending_length || memcmp(answer + total - ending_length, ending, ending_length)) {
        long received = read(memcached, answer + total, sizeof(answer) - total);

        meter_check(received > 0, "memcached did not answer");
        total += received;
    }
    return total;
}

static void store(const struct item *item)
{
    char request[sizeof(*item) + 32];
    int length = snprintf(request, sizeof(request), "set %s 0 0 %d\r\n%s\r\n", item->key,
                          VALUE_BYTES, item->value);

    ask(request, length, "\r\n");
    meter_check(memcmp(answer, "STORED", 6) == 0, "memcached did not store an item");
}

void connect_to_memcached(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    meter_check(strlen(path) < sizeof(address.sun_path), "the socket's path is too long");
    strcpy(address.sun_path, path);
    memcached = must(socket(AF_UNIX, SOCK_STREAM, 0), "socket");
    must(connect(memcached, (struct sockaddr *)&address, sizeof(address)), path);
    make_items(store);
}

long aggregate_lookup(const char *key, size_t key_length, const char **value)
{
    char request[MAX_KEY + sizeof("get \r\n")];
    char *end = PUT((char *)mempcpy(PUT(request, "get "), key, key_length), "\r\n");
    long length = ask(request, end - request, "END\r\n");

    if (answer[0] != 'V')
        return -ENOENT;
    *value = (char *)memchr(answer, '\n', length) + 1;
    return answer + length - *value - (long)strlen("\r\nEND\r\n");
}

void measure_aggregate(int lookups)
{
    time_aggregates(lookups);
}

/* The least that a tenant could pay if it knew all five keys at once, and asked for them together.
 */
void measure_multiget(void)
{
    char request[sizeof("get\r\n") + MAX_LOOKUPS * (KEY_BYTES + 1)];
    char *end = stpcpy(request, "get");

    for (int i = 0; i < MAX_LOOKUPS; i++)
        end = stpcpy(stpcpy(end, " "), items[i].key);
    end = stpcpy(end, "\r\n");
    for (meter_begin("multiget-5"); meter_wants_more();) {
        uint64_t start = meter_start();
        long length = ask(request, end - request, "END\r\n");

        meter_stop(start);
        for (int i = 0; i < MAX_LOOKUPS; i++)
            meter_check(memmem(answer, length, items[i].value, VALUE_BYTES), "a value is missing");
    }
    meter_report();
}

/* For the guest. Each reply fits one datagram, and so has its request's frame. */
void serve_aggregates(void)
{
    static char datagram[2048];
    static char reply[FRAME_BYTES + AGGREGATE_MAX_REPLY];
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(TENANT_PORT)};
    int link = must(socket(AF_INET, SOCK_DGRAM, 0), "socket");

    must(bind(link, (struct sockaddr *)&address, sizeof(address)), "bind");
    puts("serving aggregates");
    (void)fflush(stdout);
    for (;;) {
        socklen_t size = sizeof(address);
        long length =
            recvfrom(link, datagram, sizeof(datagram), 0, (struct sockaddr *)&address, &size);

        if (length < FRAME_BYTES + 2)
            continue;
        memcpy(reply, datagram, FRAME_BYTES);
        length = aggregate(datagram + FRAME_BYTES, length - FRAME_BYTES - 2, reply + FRAME_BYTES);
        sendto(link, reply, FRAME_BYTES + length, 0, (struct sockaddr *)&address, size);
    }
}
