/* The aggregating tenant as a process, which asks memcached over a Unix socket: once a request. */
#include <errno.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "bench/aggregate/aggregates.h"
#include "bench/harness/linux/linux.h"
#include "components/aggregating-tenant/aggregate.c"

enum {
    TENANT_PORT = 11212,
    MAX_LINE = 2048,
    FRAME_BYTES = 8, /* before each of memcached's datagrams */
};

static int memcached = -1;
static char answer[AGGREGATE_MAX_REPLY];
static const char *unread; /* of the answer */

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

/* memcached answers in the order of the keys, and leaves out those that it lacks. */
long aggregate_lookup(const char *key, size_t key_length, const char **value)
{
    const char *name = unread + strlen("VALUE ");
    long length = 0;

    if (*unread != 'V' || memcmp(name, key, key_length) != 0 || name[key_length] != ' ')
        return -ENOENT;
    const char *digit = name + key_length + 1;
    while (*digit++ != ' ') /* past the flags */
        continue;
    while (*digit != '\r')
        length = 10 * length + *digit++ - '0';
    *value = digit + 2;
    unread = *value + length + 2;
    return length;
}

/* Asks for all the keys of a `get a,b,c` in one multi-get, and then joins their values. */
static size_t aggregate_by_multiget(const char *line, size_t length, char *reply)
{
    static char request[MAX_LINE + 2];
    char *end = mempcpy(request, line, length);

    for (char *comma = request; (comma = memchr(comma, ',', end - comma));)
        *comma = ' ';
    ask(request, PUT(end, "\r\n") - request, "END\r\n");
    unread = answer;
    return aggregate(line, length, reply);
}

void measure_aggregate(int lookups)
{
    time_aggregates(lookups, aggregate_by_multiget);
}

static size_t ask_in_text(const char *request, size_t length, const char **text)
{
    *text = answer;
    return ask(request, length, "END\r\n");
}

void measure_multiget(void)
{
    time_multiget(ask_in_text);
}

/* For the guest. Each reply fits one datagram, and so has its request's frame. */
void serve_aggregates(void)
{
    static char datagram[MAX_LINE];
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
        length = aggregate_by_multiget(datagram + FRAME_BYTES, length - FRAME_BYTES - 2,
                                       reply + FRAME_BYTES);
        sendto(link, reply, FRAME_BYTES + length, 0, (struct sockaddr *)&address, size);
    }
}
