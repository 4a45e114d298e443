#include "budget.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>

#include "store/shares.h"

enum {
    /* Enough for an ordinary request and reply, so these work whatever others hold. */
    ORDINARY_BYTES = 48 << 10,
    MAX_LINE_BUFFER_BYTES = 1 << 20,
    MAX_CLIENT_BYTES = 32 << 20, /* a multi-get of 26,000 keys */
    MAX_TEXT_BYTES = 8 << 20,
    SPARE_BUFFERS = 8,
};

static atomic_size_t total_bytes;

/* Of the memory that items leave, all clients compete for five eighths and divide one. */
static size_t common_bytes(void)
{
    return shares.other_bytes / 8 * 5;
}

static size_t own_bytes(void)
{
    return MAX(shares.other_bytes / 8 / client_count, (size_t)ORDINARY_BYTES);
}

static size_t held_bytes(struct connection *connection)
{
    const conn *upstream = connection->upstream;

    if (!upstream->resp_head) {
        connection->replies = 0;
        return IS_UDP(upstream->transport) ? 0 : (size_t)upstream->rsize;
    }
    connection->replies =
        connection->client->thread.stats.response_obj_count - connection->others_replies;
    return (size_t)upstream->rsize + connection->replies * sizeof(mc_resp) + connection->text_bytes;
}

void budget_refund(struct connection *connection)
{
    if (connection->charged_bytes == 0)
        return;
    connection->client->charged_bytes -= connection->charged_bytes;
    total_bytes -= connection->charged_bytes;
    connection->charged_bytes = 0;
}

static bool is_too_much(const struct client *client, size_t of_all)
{
    return client->charged_bytes >
               MAX_CLIENT_BYTES + (size_t)client->connections * ORDINARY_BYTES ||
           (client->charged_bytes > own_bytes() && of_all > common_bytes());
}

void budget_charge(struct connection *connection)
{
    size_t before = connection->charged_bytes;
    size_t bytes = held_bytes(connection);

    if (bytes == before)
        return;
    connection->charged_bytes = bytes;
    connection->client->charged_bytes += bytes - before;
    size_t of_all = atomic_fetch_add(&total_bytes, bytes - before) + bytes - before;

    if (bytes > before && (connection->upstream->rsize > MAX_LINE_BUFFER_BYTES ||
                           is_too_much(connection->client, of_all)))
        connection_drop(connection, "a connection held too much memory, and was dropped");
}

void budget_write_and_free(conn *upstream, char *text, int length)
{
    struct connection *connection = &connections[upstream->sfd];

    /* One exchange can stack up many dumps, before the charge at its end. */
    if (connection->text_bytes > MIN(common_bytes() / 4, (size_t)MAX_TEXT_BYTES)) {
        free(text);
        text = NULL;
    }
    connection->text_bytes += malloc_usable_size(text);
    write_and_free(upstream, text, length);
}

/* An exchange is charged only at its end, and by then one long get could have taken everything. */
void *budget_allocate(size_t bytes)
{
    const struct client *client = client_of(calling_client());
    size_t of_all = 0;

    if (bytes != READ_BUFFER_SIZE || !client)
        return malloc(bytes);
    for (unsigned i = 0; i < worker_count; i++)
        of_all += (size_t)workers[i].upstream->rbuf_cache->total * READ_BUFFER_SIZE;
    size_t of_client =
        MAX(client->charged_bytes, client->thread.stats.response_obj_count * sizeof(mc_resp));
    return of_all < common_bytes() || of_client <= own_bytes() ? malloc(bytes) : NULL;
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
