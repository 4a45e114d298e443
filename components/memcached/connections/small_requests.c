#include "small_requests.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/param.h>

enum {
    LONGEST_LINE_BYTES = 1024,
};

static const char *const with_one_key[] = {
    "set ",  "add ",   "replace ", "append ", "prepend ", "cas ", "delete ", "incr ",
    "decr ", "touch ", "ms ",      "mg ",     "md ",      "ma ",  NULL,
};
static const char *const with_any_keys[] = {"get ", "gets ", NULL};

/* What follows the command that the line begins with, if that is one of these. */
static const char *after(const char *const *commands, const char *line, size_t length)
{
    for (; *commands; commands++) {
        if (length > strlen(*commands) && memcmp(line, *commands, strlen(*commands)) == 0)
            return line + strlen(*commands);
    }
    return NULL;
}

static size_t text_bytes(const char *input, size_t available)
{
    const char *end = memchr(input, '\n', MIN(available, (size_t)LONGEST_LINE_BYTES));

    if (!end)
        return 0;
    size_t length = end + 1 - input;
    const char *keys = after(with_any_keys, input, length);
    bool is_small =
        keys ? !memchr(keys, ' ', end - keys) : after(with_one_key, input, length) != NULL;

    return is_small ? length : 0;
}

static size_t binary_bytes(const char *input, size_t available)
{
    protocol_binary_request_header header;

    if (available < sizeof header)
        return 0;
    memcpy(&header, input, sizeof header);
    size_t length = sizeof header + header.request.extlen + ntohs(header.request.keylen);

    return header.request.opcode != PROTOCOL_BINARY_CMD_STAT &&
                   length <= MIN(available, (size_t)LONGEST_LINE_BYTES)
               ? length
               : 0;
}

size_t small_request_bytes(const struct connection *connection, const char *input, size_t bytes)
{
    return (connection_is_binary(connection, input[0]) ? binary_bytes : text_bytes)(input, bytes);
}
