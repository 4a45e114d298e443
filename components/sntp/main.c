/* Sets the date from the first of its servers that knows it, again and again. */
#include <err.h>
#include <errno.h>
#include <janus.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "packet.h"
#include "service.h"

/* In seconds. */
enum {
    PATIENCE = 3,
    USUAL_INTERVAL = 1024,
    LEAST_INTERVAL = 15, /* RFC 4330 forbids asking a server more often */
    LONGEST_PAUSE = 131072,
};

struct server {
    const char *name;
    int64_t due;       /* of CLOCK_MONOTONIC */
    int64_t pause;     /* in seconds, after its last failure */
    int64_t least;     /* in seconds between requests, since it has asked for fewer */
    const char *cause; /* of that failure; NULL once any server has answered */
};

static struct server *servers;
static size_t server_count;
static int64_t interval = USUAL_INTERVAL;

static int64_t now(void)
{
    return service_read_clock(CLOCK_MONOTONIC);
}

static int64_t greater(int64_t first, int64_t second)
{
    return first > second ? first : second;
}

/* A good reply's date is turned into that at boot, which does not age. */
static struct reply await_reply(int socket, uint64_t nonce, int64_t sent_at)
{
    const int64_t deadline = sent_at + (int64_t)PATIENCE * SECOND;
    struct reply reply = {.verdict = VERDICT_NO_REPLY, .cause = "it does not answer"};
    struct pollfd wanted = {.fd = socket, .events = POLLIN};

    while (reply.verdict == VERDICT_NO_REPLY && now() < deadline &&
           poll(&wanted, 1, service_milliseconds_until(deadline)) > 0) {
        uint8_t packet[PACKET_BYTES];
        const ssize_t bytes = recv(socket, packet, sizeof packet, 0);
        const int64_t arrived_at = now();

        if (bytes < 0)
            return (struct reply){.verdict = VERDICT_USELESS, .cause = strerror(errno)};
        reply = packet_read_reply(packet, bytes, nonce, arrived_at - sent_at);
        reply.date -= arrived_at;
    }
    return reply;
}

/* False if no request has left. Each has its own source port and nonce, for a forger to guess. */
static bool ask(const struct server *server, struct reply *reply)
{
    uint8_t packet[PACKET_BYTES];
    uint64_t nonce = 0;

    *reply = (struct reply){.verdict = VERDICT_USELESS};
    const int socket = service_connect(server->name, "123", SOCK_DGRAM, &reply->cause);

    if (socket < 0)
        return false;
    if (getrandom(&nonce, sizeof nonce, 0) != sizeof nonce)
        err(1, "cannot draw a random number");
    packet_write_request(packet, nonce);
    const int64_t sent_at = now();
    const bool is_sent = send(socket, packet, sizeof packet, 0) == sizeof packet;

    if (is_sent)
        *reply = await_reply(socket, nonce, sent_at);
    else
        reply->cause = strerror(errno);
    close(socket);
    return is_sent;
}

/* Returns by how much. A difference that the measurement cannot show is left alone. */
static int64_t set_date(const struct reply *reply)
{
    const int64_t step = reply->date + now() - service_read_clock(CLOCK_REALTIME);
    const int64_t date = reply->date + now();

    if (llabs(step) <= reply->uncertainty)
        return 0;
    if (clock_settime(CLOCK_REALTIME, &(struct timespec){date / SECOND, date % SECOND}) < 0)
        err(1, "cannot set the date");
    return step;
}

static void succeed(const struct server *source, const struct reply *reply)
{
    static const struct server *last_source;
    const int64_t step = set_date(reply);
    const time_t date = time(NULL);
    char text[32];

    (void)strftime(text, sizeof text, "%F %T", gmtime(&date));
    if (source != last_source || source->cause || llabs(step) >= SECOND)
        printf("it is %s UTC by %s; the clock has moved by %c%lld.%03lld s\n", text, source->name,
               step < 0 ? '-' : '+', llabs(step) / SECOND, llabs(step) % SECOND / MILLISECOND);
    last_source = source;
    servers[source - servers].cause = NULL;
    servers[source - servers].pause = 0;
    for (struct server *each = servers; each < servers + server_count; each++)
        each->due = greater(each->due, now() + greater(interval, each->least) * SECOND);
}

static bool have_all_failed(void)
{
    for (size_t i = 0; i < server_count; i++) {
        if (!servers[i].cause)
            return false;
    }
    return true;
}

static void fail(struct server *server, const struct reply *reply, bool is_sent)
{
    const bool was_hopeless = have_all_failed();
    const int64_t doubled = greater(2 * server->pause, is_sent ? LEAST_INTERVAL : 1);

    if (reply->cause != server->cause)
        printf("no time from %s: %s\n", server->name, reply->cause);
    server->cause = reply->cause;
    if (reply->verdict == VERDICT_SLOW_DOWN && server->least < LONGEST_PAUSE)
        server->least = 2 * greater(server->least, interval);
    server->pause = greater(doubled < interval ? doubled : interval, server->least);
    server->due = reply->verdict == VERDICT_GO_AWAY ? INT64_MAX : now() + server->pause * SECOND;
    if (!was_hopeless && have_all_failed())
        puts("no server gives the time, so the clock runs on as it is");
}

/* Of those that are due, the first in the spec's order. */
static struct server *next_server(void)
{
    const int64_t time = now();
    struct server *next = servers;

    for (struct server *each = servers; each < servers + server_count; each++) {
        if (greater(each->due, time) < greater(next->due, time))
            next = each;
    }
    return next;
}

static void *keep_time(void *unused)
{
    for (struct server *server; (server = next_server())->due != INT64_MAX;) {
        struct reply reply;

        service_sleep(server->due - now());
        const bool is_sent = ask(server, &reply);

        /* No date can be less than the time since boot. */
        if (reply.verdict == VERDICT_GOOD && reply.date < 0)
            reply = (struct reply){.verdict = VERDICT_USELESS, .cause = "its date is in 1970"};
        if (reply.verdict == VERDICT_GOOD)
            succeed(server, &reply);
        else
            fail(server, &reply, is_sent);
    }
    return unused;
}

/* The composer has checked the params. */
void janus_init(void)
{
    static char *names;
    const char *seconds = getenv("interval");

    names = strdup(getenv("server"));
    servers = names ? calloc(strlen(names), sizeof *servers) : NULL;
    if (!servers)
        errx(1, "its \"memory\" is too small");
    for (char *name; (name = strsep(&names, ","));)
        servers[server_count++].name = name;
    if (seconds)
        interval = strtol(seconds, NULL, 10);
    service_start(keep_time);
}
