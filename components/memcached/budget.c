#include "budget.h"

#include <malloc.h>
#include <stdlib.h>

enum {
    /* Enough for an ordinary request and reply, so these work whatever others hold. */
    UNCHARGED_BYTES = 48 << 10,
    MAX_LINE_BUFFER_BYTES = 1 << 20,
    MAX_CLIENT_BYTES = 32 << 20, /* a multi-get of 26,000 keys */
    MAX_TOTAL_BYTES = 64 << 20,
    SPARE_BUFFERS = 8,
};

static atomic_size_t total_bytes;

static size_t excess_bytes(const conn *upstream)
{
    size_t bytes = IS_UDP(upstream->transport) ? 0 : (size_t)upstream->rsize;

    for (const mc_resp *response = upstream->resp_head; response; response = response->next) {
        bytes += sizeof *response;
        if (response->write_and_free)
            bytes += malloc_usable_size(response->write_and_free);
    }
    return bytes > UNCHARGED_BYTES ? bytes - UNCHARGED_BYTES : 0;
}

void budget_refund(struct connection *connection)
{
    if (connection->charged_bytes == 0)
        return;
    connection->client->charged_bytes -= connection->charged_bytes;
    total_bytes -= connection->charged_bytes;
    connection->charged_bytes = 0;
}

void budget_charge(struct connection *connection)
{
    conn *upstream = connection->upstream;
    size_t before = connection->charged_bytes;
    size_t bytes = excess_bytes(upstream);

    if (bytes == before)
        return;
    connection->charged_bytes = bytes;
    size_t of_client = connection->client->charged_bytes += bytes - before;
    size_t of_all = atomic_fetch_add(&total_bytes, bytes - before) + bytes - before;

    if (bytes > before && (upstream->rsize > MAX_LINE_BUFFER_BYTES ||
                           of_client > MAX_CLIENT_BYTES || of_all > MAX_TOTAL_BYTES)) {
        conn_set_state(upstream, conn_closing);
        event_fire(&upstream->event, EV_READ);
        budget_refund(connection);
    }
}

void budget_trim(struct worker *worker)
{
    cache_t *buffers = worker->upstream->rbuf_cache;

    while (buffers->freecurr > SPARE_BUFFERS) {
        free(do_cache_alloc(buffers));
        buffers->total--;
    }
    /* The option read_buf_mem_limit sets a fixed cap instead. */
    if (settings.read_buf_mem_limit == 0)
        buffers->limit = buffers->total + MAX_CLIENT_BYTES / READ_BUFFER_SIZE;
}
