#include "conversation.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "aggregate.h"

enum {
    MAX_LINE = 2048,
    CONVERSATION_BYTES = 2560, /* with what malloc adds */
};

/* What memcached puts before each datagram, in network byte order. */
struct frame {
    uint16_t request, sequence, total, reserved;
};

enum {
    FRAME_PAYLOAD = MEMCACHED_DATAGRAM_ROOM - sizeof(uint16_t) - sizeof(struct frame),
};

struct conversation {
    bool by_datagram;
    bool finished;
    bool waits; /* for room to keep a reply */
    struct frame frame;
    const char *unsent;
    size_t unsent_length;
    char *kept_reply; /* a stream's own copy of `unsent`, between exchanges */
    size_t kept_length;
    size_t line_length;
    char line[]; /* of a stream: what has come of the next one */
};

char conversation_buffer[TENANT_BUFFER_BYTES];
static char reply[AGGREGATE_MAX_REPLY];

static size_t conversations, conversation_limit, waiters;
static size_t kept_bytes, kept_limit;

void conversation_start(size_t bytes)
{
    /* The last sixth is for the holes that replies of all sizes leave. */
    conversation_limit = bytes / 2 / CONVERSATION_BYTES;
    kept_limit = MAX(bytes / 3, AGGREGATE_MAX_REPLY);
}

long backend_open(uint32_t kind, uint64_t *connection)
{
    struct conversation *opened =
        conversations < conversation_limit ? calloc(1, sizeof *opened + MAX_LINE) : NULL;

    if (!opened)
        return -ENOMEM;
    conversations++;
    opened->by_datagram = kind == MEMCACHED_DATAGRAMS;
    *connection = (uintptr_t)opened;
    return 0;
}

void backend_finish(uint64_t connection)
{
    ((struct conversation *)connection)->finished = true;
}

static void drop_kept_reply(struct conversation *talk)
{
    free(talk->kept_reply);
    kept_bytes -= talk->kept_length;
    talk->kept_reply = NULL;
    talk->kept_length = 0;
}

void backend_close(uint64_t connection)
{
    struct conversation *talk = (struct conversation *)connection;

    drop_kept_reply(talk);
    waiters -= talk->waits;
    conversations--;
    free(talk);
}

static void answer(struct conversation *talk, const char *line, size_t length)
{
    if (length > 0 && line[length - 1] == '\r')
        length--;
    talk->finished = length == 4 && memcmp(line, "quit", 4) == 0;
    talk->unsent = reply;
    talk->unsent_length = talk->finished ? 0 : aggregate(line, length, reply);
}

static size_t take_unsent(struct conversation *talk, char *to, size_t room)
{
    size_t length = MIN(room, talk->unsent_length);

    if (length > 0)
        memcpy(to, talk->unsent, length);
    talk->unsent += length;
    talk->unsent_length -= length;
    return length;
}

/* A datagram holds one line. The tenant sends all of its reply before it does anything else. */
static long exchange_datagrams(struct conversation *talk, uint32_t length, uint32_t room,
                               uint32_t *produced)
{
    const char *line = conversation_buffer + sizeof talk->frame;
    const char *end =
        length > sizeof talk->frame ? memchr(line, '\n', length - sizeof talk->frame) : NULL;

    if (end) {
        memcpy(&talk->frame, conversation_buffer, sizeof talk->frame);
        if (talk->frame.total != htons(1))
            return MEMCACHED_IDLE;
        answer(talk, line, (size_t)(end - line));
        talk->frame = (struct frame){.request = talk->frame.request,
                                     .total = htons(howmany(talk->unsent_length, FRAME_PAYLOAD))};
    }
    while (talk->unsent_length > 0 && room - *produced >= MEMCACHED_DATAGRAM_ROOM) {
        char *record = conversation_buffer + length + *produced;
        uint16_t size = sizeof talk->frame;

        memcpy(record + sizeof size, &talk->frame, size);
        size += take_unsent(talk, record + sizeof size + size, FRAME_PAYLOAD);
        memcpy(record, &size, sizeof size);
        *produced += sizeof size + size;
        talk->frame.sequence = htons(ntohs(talk->frame.sequence) + 1);
    }
    return talk->unsent_length > 0 ? MEMCACHED_MORE : MEMCACHED_IDLE;
}

/* Whether it may ask for a reply that it might have to keep. Those that waited go first. */
static bool take_turn(struct conversation *talk)
{
    bool may = kept_bytes + AGGREGATE_MAX_REPLY <= kept_limit && (talk->waits || waiters == 0);

    waiters = waiters - talk->waits + !may;
    talk->waits = !may;
    return may;
}

/* The next request will overwrite the reply. */
static void keep_reply(struct conversation *talk)
{
    static const char failure[] = "SERVER_ERROR out of memory\r\n";

    talk->kept_reply = malloc(talk->unsent_length);
    if (!talk->kept_reply) {
        talk->unsent = failure;
        talk->unsent_length = sizeof failure - 1;
        return;
    }
    talk->unsent = memcpy(talk->kept_reply, talk->unsent, talk->unsent_length);
    talk->kept_length = talk->unsent_length;
    kept_bytes += talk->kept_length;
}

static long exchange_stream(struct conversation *talk, uint32_t length, uint32_t room,
                            uint32_t *consumed, uint32_t *produced)
{
    *produced = take_unsent(talk, conversation_buffer + length, room);
    if (talk->unsent_length > 0)
        return MEMCACHED_MORE;
    drop_kept_reply(talk);

    while (*consumed < length && talk->unsent_length == 0 && !talk->finished) {
        const char *part = conversation_buffer + *consumed;
        const char *end = memchr(part, '\n', length - *consumed);
        size_t part_length = end ? (size_t)(end - part) : length - *consumed;

        if (part_length > MAX_LINE - talk->line_length)
            return MEMCACHED_ENDED;
        if (end && !take_turn(talk))
            return BACKEND_IS_FULL;
        memcpy(talk->line + talk->line_length, part, part_length);
        talk->line_length += part_length;
        *consumed += part_length + (end != NULL);
        if (end) {
            answer(talk, talk->line, talk->line_length);
            talk->line_length = 0;
            if (talk->unsent_length > room - *produced)
                keep_reply(talk);
            *produced +=
                take_unsent(talk, conversation_buffer + length + *produced, room - *produced);
        }
    }
    if (talk->unsent_length > 0)
        return MEMCACHED_MORE;
    return talk->finished ? MEMCACHED_ENDED : MEMCACHED_IDLE;
}

long backend_exchange(uint64_t connection, uint32_t length, uint32_t room, uint32_t *consumed,
                      uint32_t *produced)
{
    struct conversation *talk = (struct conversation *)connection;

    *consumed = talk->by_datagram ? length : 0;
    *produced = 0;
    return talk->by_datagram ? exchange_datagrams(talk, length, room, produced)
                             : exchange_stream(talk, length, room, consumed, produced);
}
