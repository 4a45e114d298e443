/* Serves the system's status to Prometheus. One thread takes turns among the scrapers. */
#include <err.h>
#include <errno.h>
#include <janus.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "scrape.h"
#include "service.h"

enum {
    MOST_CLIENTS = 32,
    /* For the whole request, and then for each part of the response. */
    PATIENCE_SECONDS = 30,
};

static struct client {
    int64_t deadline; /* 0 while the place is free */
    struct scrape scrape;
} clients[MOST_CLIENTS];

static int listener;

static int64_t new_deadline(void)
{
    return service_read_clock(CLOCK_MONOTONIC) + (int64_t)PATIENCE_SECONDS * SECOND;
}

/* A response that has not been taken would stay in our memory, unless the connection is reset. */
static void dismiss(struct client *client)
{
    const struct linger at_once = {.l_onoff = 1};

    if (client->scrape.stage != SCRAPE_OVER)
        setsockopt(client->scrape.socket, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    close(client->scrape.socket);
    client->deadline = 0;
}

/* With no place free, it takes that of the client that has stalled for longest. */
static void admit(void)
{
    const int socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
    struct client *place = clients;

    if (socket < 0) {
        /* Short of memory, the connection stays ready. */
        service_sleep(errno == EAGAIN ? 0 : 10 * MILLISECOND);
        return;
    }
    for (struct client *each = clients; each < clients + MOST_CLIENTS; each++) {
        if (each->deadline < place->deadline)
            place = each;
    }
    if (place->deadline)
        dismiss(place);
    *place = (struct client){new_deadline(), {.socket = socket}};
}

static void attend(struct client *client, bool is_ready)
{
    if (is_ready && scrape_advance(&client->scrape))
        client->deadline = new_deadline();
    if (client->scrape.stage == SCRAPE_OVER ||
        client->deadline <= service_read_clock(CLOCK_MONOTONIC))
        dismiss(client);
}

static void *serve(void *unused)
{
    for (;;) {
        struct pollfd wanted[MOST_CLIENTS + 1] = {[MOST_CLIENTS] = {listener, POLLIN, 0}};
        int64_t deadline = INT64_MAX;

        for (int i = 0; i < MOST_CLIENTS; i++) {
            const struct client *client = &clients[i];

            wanted[i].fd = client->deadline ? client->scrape.socket : -1;
            wanted[i].events = client->scrape.stage == SCRAPE_WRITING ? POLLOUT : POLLIN;
            if (client->deadline && client->deadline < deadline)
                deadline = client->deadline;
        }
        poll(wanted, MOST_CLIENTS + 1, service_milliseconds_until(deadline));
        for (int i = 0; i < MOST_CLIENTS; i++) {
            if (clients[i].deadline)
                attend(&clients[i], wanted[i].revents);
        }
        if (wanted[MOST_CLIENTS].revents)
            admit();
    }
    return unused;
}

/* The composer gives it the port that the spec has. */
void janus_init(void)
{
    const uint16_t port = strtol(getenv("janus.port"), NULL, 10);
    const struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
    /* All clients' buffers together must fit our memory. */
    const int send_bytes = 4 * SCRAPE_BUFFER_BYTES, receive_bytes = SCRAPE_BUFFER_BYTES;

    listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (listener < 0 ||
        setsockopt(listener, SOL_SOCKET, SO_SNDBUF, &send_bytes, sizeof send_bytes) < 0 ||
        setsockopt(listener, SOL_SOCKET, SO_RCVBUF, &receive_bytes, sizeof receive_bytes) < 0 ||
        bind(listener, (const struct sockaddr *)&address, sizeof address) < 0 ||
        listen(listener, 2 * MOST_CLIENTS) < 0)
        err(1, "cannot listen on port %u", port);
    service_start(serve);
}
