#include "scrape.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "snapshot.h"

enum {
    CHUNK_HEAD_BYTES = sizeof "ffff\r\n" - 1,
    LINE_END_BYTES = 2,
};

static void put(struct scrape *scrape, int length)
{
    scrape->stage = SCRAPE_WRITING;
    scrape->start = 0;
    scrape->end = length;
}

static void refuse(struct scrape *scrape, const char *status, bool has_body)
{
    static const char hint[] = "The metrics are at GET /metrics.\n";

    put(scrape, snprintf(scrape->buffer, sizeof scrape->buffer,
                         "HTTP/1.1 %s\r\nAllow: GET, HEAD\r\nContent-Type: text/plain\r\n"
                         "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
                         status, strlen(hint), has_body ? hint : ""));
}

static void start_page(struct scrape *scrape, bool has_body, bool is_chunked)
{
    if (has_body)
        snapshot_take();
    scrape->has_more = has_body;
    scrape->is_chunked = is_chunked;
    put(scrape, snprintf(scrape->buffer, sizeof scrape->buffer,
                         "HTTP/1.1 200 OK\r\nContent-Type: text/plain; version=0.0.4\r\n"
                         "%sConnection: close\r\n\r\n",
                         is_chunked ? "Transfer-Encoding: chunked\r\n" : ""));
}

/* Only the request's first line matters. */
static void answer(struct scrape *scrape)
{
    char *rest = scrape->buffer;
    const char *method = strsep(&rest, " ");
    char *target = strsep(&rest, " ");
    const char *version = strsep(&rest, "\r\n");
    const bool is_head = !strcmp(method, "HEAD");

    if (!version || (strcmp(version, "HTTP/1.1") != 0 && strcmp(version, "HTTP/1.0") != 0))
        refuse(scrape, "400 Bad Request", true);
    else if (!is_head && strcmp(method, "GET") != 0)
        refuse(scrape, "405 Method Not Allowed", true);
    else if (strcmp(strsep(&target, "?"), "/metrics") != 0)
        refuse(scrape, "404 Not Found", !is_head);
    else
        start_page(scrape, !is_head, !strcmp(version, "HTTP/1.1"));
}

/* Returns how many bytes have come. */
static size_t receive(struct scrape *scrape, size_t offset)
{
    const ssize_t got =
        recv(scrape->socket, scrape->buffer + offset, sizeof scrape->buffer - 1 - offset, 0);

    if (got == 0 || (got < 0 && errno != EAGAIN))
        scrape->stage = SCRAPE_OVER;
    return got > 0 ? got : 0;
}

static void read_request(struct scrape *scrape)
{
    /* The empty line may have begun in what had come before. */
    const char *news = scrape->buffer + (scrape->end > 2 ? scrape->end - 2 : 0);

    scrape->end += receive(scrape, scrape->end);
    scrape->buffer[scrape->end] = 0;
    if (strstr(news, "\n\r\n") || strstr(news, "\n\n"))
        answer(scrape);
    else if (news + strlen(news) < scrape->buffer + scrape->end)
        refuse(scrape, "400 Bad Request", true);
    else if (scrape->end == sizeof scrape->buffer - 1)
        refuse(scrape, "431 Request Header Fields Too Large", true);
}

static void fill(struct scrape *scrape)
{
    char *text = scrape->buffer + CHUNK_HEAD_BYTES;
    const size_t length =
        page_write(&scrape->place, text, sizeof scrape->buffer - CHUNK_HEAD_BYTES - LINE_END_BYTES);
    char head[32];

    (void)snprintf(head, sizeof head, "%04zx\r\n", length);
    memcpy(scrape->buffer, head, CHUNK_HEAD_BYTES);
    memcpy(text + length, head + CHUNK_HEAD_BYTES - LINE_END_BYTES, LINE_END_BYTES);
    scrape->has_more = length;
    scrape->start = scrape->is_chunked ? 0 : CHUNK_HEAD_BYTES;
    scrape->end = CHUNK_HEAD_BYTES + length + (scrape->is_chunked ? LINE_END_BYTES : 0);
}

static bool write_response(struct scrape *scrape)
{
    const ssize_t sent = send(scrape->socket, scrape->buffer + scrape->start,
                              scrape->end - scrape->start, MSG_NOSIGNAL);

    if (sent < 0) {
        scrape->stage = errno == EAGAIN ? SCRAPE_WRITING : SCRAPE_OVER;
        return false;
    }
    scrape->start += sent;
    if (scrape->start == scrape->end && scrape->has_more)
        fill(scrape);
    if (scrape->start == scrape->end) {
        shutdown(scrape->socket, SHUT_WR);
        scrape->stage = SCRAPE_CLOSING;
    }
    return true;
}

bool scrape_advance(struct scrape *scrape)
{
    if (scrape->stage == SCRAPE_CLOSING)
        receive(scrape, 0);
    if (scrape->stage == SCRAPE_READING)
        read_request(scrape);
    return scrape->stage == SCRAPE_WRITING && write_response(scrape);
}
