#include "oversize.h"

#include <lwip/def.h>
#include <string.h>

#define REASON "request too large for UDP"

static const char as_text[] = "SERVER_ERROR " REASON "\r\n";

enum {
    BINARY_REQUEST = 0x80,
    BINARY_RESPONSE = 0x81,
    BINARY_TOO_LARGE = 3,
};

/* As memcached's protocols have them, in network byte order. */
struct message {
    uint16_t id, sequence, count, reserved;
    union {
        char text[sizeof as_text];
        struct {
            uint8_t magic, opcode, lengths[4];
            uint16_t status;
            uint32_t body_bytes, opaque;
            uint64_t cas;
            char body[sizeof REASON];
        } binary;
    };
};

void oversize_refuse(const struct datagram *start)
{
    struct message request = {0}, reply;
    size_t length = offsetof(struct message, text) + strlen(as_text);

    if (start->length <= offsetof(struct message, text))
        return;
    memcpy(&request, start->bytes, LWIP_MIN(start->length, sizeof request));
    memset(&reply, 0, sizeof reply);
    reply.id = request.id;
    reply.count = PP_HTONS(1);
    if (request.binary.magic == BINARY_REQUEST) {
        reply.binary.magic = BINARY_RESPONSE;
        reply.binary.opcode = request.binary.opcode;
        reply.binary.status = PP_HTONS(BINARY_TOO_LARGE);
        reply.binary.body_bytes = PP_HTONL(sizeof REASON - 1);
        reply.binary.opaque = request.binary.opaque;
        strcpy(reply.binary.body, REASON);
        length = offsetof(struct message, binary.body) + strlen(REASON);
    } else {
        strcpy(reply.text, as_text);
    }
    datagram_send(&start->endpoints, (const char *)&reply, (uint16_t)length);
}
