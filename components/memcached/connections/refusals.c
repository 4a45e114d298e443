#include "refusals.h"

#include <arpa/inet.h>
#include <interfaces/memcached.h>
#include <string.h>
#include <sys/param.h>

#include "connections.h"

/* memcached's own words for this, after which it closes the connection too. */
#define REASON "out of memory reading request"

static const char as_text[] = "SERVER_ERROR " REASON "\r\n";

enum {
    BINARY_BYTES = sizeof(protocol_binary_response_header) + sizeof REASON - 1,
};

static void write_binary(const struct refusal *refusal, char reply[BINARY_BYTES])
{
    protocol_binary_request_header asked = {0};

    memcpy(&asked, refusal->request, sizeof refusal->request);
    protocol_binary_response_header header = {
        .response.magic = PROTOCOL_BINARY_RES,
        .response.opcode = asked.request.opcode,
        .response.status = htons(PROTOCOL_BINARY_RESPONSE_ENOMEM),
        .response.bodylen = htonl(sizeof REASON - 1),
        .response.opaque = asked.request.opaque,
    };
    memcpy(reply, &header, sizeof header);
    memcpy(reply + sizeof header, REASON, sizeof REASON - 1);
}

void refusal_note_request(struct connection *connection)
{
    memcpy(connection->refusal.request, connection->transfer.input,
           MIN(connection->transfer.input_left, sizeof connection->refusal.request));
}

static void choose_words(struct connection *connection)
{
    struct refusal *refusal = &connection->refusal;

    refusal->is_binary = connection_is_binary(connection, refusal->request[0]);
    refusal->bytes_left = refusal->is_binary ? BINARY_BYTES : strlen(as_text);
}

void refusal_start(struct connection *connection)
{
    choose_words(connection);
    connection_drop(connection, "others held the memory for a request, which was refused");
}

long refusal_send(struct connection *connection)
{
    struct refusal *refusal = &connection->refusal;
    struct transfer *transfer = &connection->transfer;
    size_t size = MIN(refusal->bytes_left, transfer->room_left);
    char as_binary[BINARY_BYTES];
    const char *end = refusal->is_binary ? as_binary + BINARY_BYTES : as_text + strlen(as_text);

    write_binary(refusal, as_binary);
    memcpy(transfer->output, end - refusal->bytes_left, size);
    transfer->output += size;
    transfer->room_left -= size;
    refusal->bytes_left -= size;
    return refusal->bytes_left ? MEMCACHED_MORE : MEMCACHED_ENDED;
}

void refusal_start_datagram(struct connection *connection, const char *datagram, size_t bytes)
{
    struct refusal *refusal = &connection->refusal;

    *refusal = (struct refusal){.datagram_id = {datagram[0], datagram[1]}};
    memcpy(refusal->request, datagram + UDP_HEADER_SIZE,
           MIN(bytes - UDP_HEADER_SIZE, sizeof refusal->request));
    choose_words(connection);
    keyspace_report(connection->client->keyspace, "no room for a datagram, which was refused");
}

bool refusal_send_datagram(struct connection *connection)
{
    const struct refusal *refusal = &connection->refusal;
    struct transfer *transfer = &connection->transfer;
    const struct {
        uint16_t length;
        char id[2];
        uint16_t sequence, count, reserved;
    } start = {
        UDP_HEADER_SIZE + refusal->bytes_left,
        {refusal->datagram_id[0], refusal->datagram_id[1]},
        .count = htons(1),
    };

    if (transfer->room_left < MEMCACHED_DATAGRAM_ROOM)
        return false;
    memcpy(transfer->output, &start, sizeof start);
    transfer->output += sizeof start;
    transfer->room_left -= sizeof start;
    refusal_send(connection);
    return true;
}
