/*
 * Feeds the aggregating tenant's back end random near-requests, cut anywhere and with any room. A
 * stream's output must be the same as if each line had been answered by itself.
 */
#include <assert.h>
#include <stdio.h>

#include "components/aggregating-tenant/aggregate.c"
#include "components/aggregating-tenant/conversation.c"

enum {
    ROUNDS = 3000,
    INPUT_BYTES = 1500,
};

static char expected[INPUT_BYTES * AGGREGATE_MAX_REPLY / 6];

/* A key's first letter chooses its fate. */
long aggregate_lookup(const char *key, size_t key_length, const char **value)
{
    static const long outcomes[] = {0, 7, 135, 1392, 21800, -ENOENT, -E2BIG, -EIO};
    static char pattern[AGGREGATE_MAX_REPLY];

    assert(key_length > 0 && key_length <= MAX_KEY);
    memset(pattern, *key, 200);
    *value = pattern;
    return *key >= 'a' && *key <= 'h' ? outcomes[*key - 'a'] : -ENOENT;
}

static size_t invent(char *input)
{
    static const char *const parts[] = {"\r\nget a", "\nget ", "\n", " ", ",",  ",a", ",b",
                                        ",c",        ",d",     ",e", "e", " c", "g",  "h"};
    size_t length = 0;

    for (long count = random() % 30; count > 0 && length < INPUT_BYTES - 300; count--) {
        if (random() % 40 == 0) {
            size_t run = 1 + random() % 260;
            memset(input + length, (int)random(), run);
            length += run;
        } else {
            const char *part = parts[random() % (sizeof parts / sizeof *parts)];
            length = (size_t)(stpcpy(input + length, part) - input);
        }
    }
    return length;
}

static size_t answer_each_line(const char *line, const char *end)
{
    size_t total = 0;

    for (const char *next; (next = memchr(line, '\n', (size_t)(end - line))); line = next + 1) {
        size_t length = (size_t)(next - line) - (next > line && next[-1] == '\r');
        size_t size = aggregate(line, length, reply);

        memcpy(expected + total, reply, size);
        total += size;
    }
    return total;
}

static size_t try_as_stream(const char *input, size_t left)
{
    size_t total = answer_each_line(input, input + left), seen = 0;
    uint64_t connection = 0;
    long status = backend_open(MEMCACHED_STREAM, &connection);

    assert(status == 0);
    while (left > 0 || status == MEMCACHED_MORE) {
        uint32_t length = random() % (left + 1), room = random() % 9000, consumed, produced;

        memcpy(conversation_buffer, input, length);
        status = backend_exchange(connection, length, room, &consumed, &produced);
        assert(status == MEMCACHED_MORE || (status == MEMCACHED_IDLE && consumed == length));
        assert(produced <= room &&
               memcmp(conversation_buffer + length, expected + seen, produced) == 0);
        memset(reply, 0, sizeof reply); /* as another connection's request would */
        seen += produced;
        input += consumed;
        left -= consumed;
    }
    assert(seen == total);
    backend_close(connection);
    return seen;
}

static void try_as_datagram(uint64_t connection, const char *input, uint32_t length)
{
    uint32_t consumed, produced;

    memcpy(conversation_buffer, input, length);
    memcpy(conversation_buffer, "id\0\0\0\1\0\0get ", random() % 13);
    while (backend_exchange(connection, length, 3000, &consumed, &produced) == MEMCACHED_MORE) {
        assert(produced > 0 && produced <= 3000);
        length = 0;
    }
}

int main(void)
{
    uint64_t datagrams = 0;
    size_t bytes = 0;

    conversation_start(1 << 20);
    assert(backend_open(MEMCACHED_DATAGRAMS, &datagrams) == 0);
    for (int round = 0; round < ROUNDS; round++) {
        char input[INPUT_BYTES];
        size_t length = invent(input);

        bytes += try_as_stream(input, length);
        try_as_datagram(datagrams, input, length);
    }
    backend_close(datagrams);
    printf("%zu\n", bytes);
    return 0;
}
