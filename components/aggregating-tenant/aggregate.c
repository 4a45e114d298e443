#include "aggregate.h"

#include <errno.h>
#include <string.h>

enum {
    MAX_KEY = 250,
    /* For all of a VALUE block but its key and value, and for the END after it. */
    FRAMING_BYTES = 32,
    /* A value goes into place before its length is known. With another count of digits it moves. */
    USUAL_DIGITS = 3,
};

_Static_assert(AGGREGATE_MAX_REPLY < 100000, "count_digits stops at five");

#define PUT(to, literal) ((char *)memcpy(to, literal, sizeof(literal) - 1) + sizeof(literal) - 1)

static const char *find(const char *text, const char *end, char wanted)
{
    const char *found = memchr(text, wanted, (size_t)(end - text));

    return found ? found : end;
}

/* Puts the values of the keys between commas at `joined`. Their length, or a negative status. */
static long join(const char *keys, const char *end, char *joined, long room)
{
    long total = 0;

    for (const char *comma; keys <= end; keys = comma + 1) {
        const char *value;

        comma = find(keys, end, ',');
        long length =
            comma > keys ? aggregate_lookup(keys, (size_t)(comma - keys), &value) : -ENOENT;
        if (length < 0)
            return length;
        if (length > room - total)
            return -E2BIG;
        memcpy(joined + total, value, (size_t)length);
        total += length;
    }
    return total;
}

static size_t count_digits(size_t number)
{
    return 1 + (number >= 10) + (number >= 100) + (number >= 1000) + (number >= 10000);
}

/* Puts a VALUE block at `block`. Its length, or a negative status. */
static long put_block(const char *name, size_t name_length, char *block, long room)
{
    room -= (long)name_length + FRAMING_BYTES;
    if (room < 0)
        return -E2BIG;
    char *digits = PUT(block, "VALUE ");
    memcpy(digits, name, name_length);
    digits = PUT(digits + name_length, " 0 ");

    char *value = digits + USUAL_DIGITS + 2;
    long length = join(name, name + name_length, value, room);
    if (length < 0)
        return length;

    size_t count = count_digits((size_t)length);
    if (count != USUAL_DIGITS)
        value = memmove(digits + count + 2, value, (size_t)length);
    (void)PUT(digits + count, "\r\n");
    for (long rest = length; count > 0; rest /= 10)
        digits[--count] = (char)('0' + rest % 10);
    return PUT(value + length, "\r\n") - block;
}

static char *put_reply(const char *line, const char *end, char *reply)
{
    char *next = reply;

    if (end - line <= 4 || memcmp(line, "get ", 4) != 0)
        return PUT(reply, "ERROR\r\n");
    for (const char *name = line + 4, *blank; name < end; name = blank + 1) {
        blank = find(name, end, ' ');
        if (blank - name > MAX_KEY)
            return PUT(reply, "CLIENT_ERROR bad command line format\r\n");

        long length =
            put_block(name, (size_t)(blank - name), next, reply + AGGREGATE_MAX_REPLY - next);
        if (length == -E2BIG)
            return PUT(reply, "SERVER_ERROR aggregate too large\r\n");
        if (length < 0 && length != -ENOENT)
            return PUT(reply, "SERVER_ERROR memcached is unavailable\r\n");
        next += length > 0 ? length : 0;
    }
    return PUT(next, "END\r\n");
}

size_t aggregate(const char *line, size_t length, char *reply)
{
    return (size_t)(put_reply(line, line + length, reply) - reply);
}
