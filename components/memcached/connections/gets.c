#include "gets.h"

#include <proto_text.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "budget.h"

enum {
    MOST_LEFT_OVER_BYTES = 64 << 10, /* after a line; more counts as part of it */
};

static char *skip_blanks(char *text, const char *end)
{
    while (text < end && *text == ' ')
        text++;
    return text;
}

static char *skip_word(char *text, char *end)
{
    char *blank = memchr(text, ' ', (size_t)(end - text));

    return blank ? blank : end;
}

/* Where the next slice starts, or `end`. */
static char *skip_slice(char *keys, char *end)
{
    for (int count = 0; count < GET_SLICE_KEYS && keys < end; count++)
        keys = skip_blanks(skip_word(keys, end), end);
    return keys;
}

static bool has_too_long_a_key(char *keys, char *end)
{
    for (char *after; keys < end; keys = skip_blanks(after, end)) {
        after = skip_word(keys, end);
        if (after - keys > KEY_MAX_LENGTH)
            return true;
    }
    return false;
}

/* Moves the input to a buffer of this size. False if there is no memory for one. */
static bool move_input(conn *upstream, int bytes)
{
    char *buffer = malloc((size_t)bytes);

    if (!buffer)
        return false;
    memcpy(buffer, upstream->rcurr, (size_t)upstream->rbytes);
    if (upstream->rbuf_malloced)
        free(upstream->rbuf);
    else
        do_cache_free(upstream->thread->rbuf_cache, upstream->rbuf);
    upstream->rbuf = upstream->rcurr = buffer;
    upstream->rsize = bytes;
    upstream->rbuf_malloced = true;
    return true;
}

/* Makes room for more of the line, unless the connection must wait for that. */
static int await_line_end(struct connection *connection)
{
    conn *upstream = connection->upstream;
    int bytes = MIN(2 * upstream->rsize, GET_MAX_LINE_BYTES);

    connection->get.searched_bytes = upstream->rbytes;
    /* stream_read leaves the last byte free. Earlier replies go first, and then this runs again. */
    if (upstream->rbytes < upstream->rsize - 1 || upstream->resp_head)
        return 0;
    if (bytes > upstream->rsize &&
        (!budget_admits_line(connection, (size_t)bytes) || move_input(upstream, bytes)))
        return 0;
    keyspace_report(connection->client->keyspace, "no room for a line, which ends its connection");
    conn_set_state(upstream, conn_closing);
    return 1;
}

static void consume(struct connection *connection, int bytes)
{
    connection->upstream->rcurr += bytes;
    connection->upstream->rbytes -= bytes;
    connection->get.line_bytes -= bytes;
    connection->get.key_bytes -= bytes;
}

/* What follows a long line must ask for a large buffer anew, so that others get their turns. */
static void end_line(struct connection *connection)
{
    conn *upstream = connection->upstream;

    if (IS_UDP(upstream->transport) || !upstream->rbuf_malloced)
        return;
    int bytes = roundup(upstream->rbytes + 2, READ_BUFFER_SIZE);
    if (upstream->rbytes > 0 && bytes <= upstream->rsize / 2)
        move_input(upstream, bytes);
    if (bytes <= MOST_LEFT_OVER_BYTES)
        budget_end_line(connection);
}

static void run_slice(struct connection *connection)
{
    conn *upstream = connection->upstream;
    struct long_get *get = &connection->get;
    char *keys = upstream->rcurr, *end = keys + get->key_bytes, *next = skip_slice(keys, end);

    *(next < end ? next - 1 : end) = '\0';
    upstream->last_cmd_time = current_time;
    if (resp_start(upstream))
        text_get(upstream, keys, get);
    else
        conn_set_state(upstream, conn_closing);

    /* In any other state, memcached has given up on the line. */
    if (next < end && upstream->state == conn_mwrite) {
        mc_resp *last = upstream->resp;

        last->tosend -= (int)last->iov[--last->iovcnt].iov_len; /* END */
        consume(connection, (int)(next - keys));
    } else {
        consume(connection, get->line_bytes);
        end_line(connection);
    }
}

__attribute__((noinline)) int get_continue(struct connection *connection)
{
    run_slice(connection);
    /* A miss that comes first among the replies would be sent as an empty datagram. */
    for (mc_resp *reply = connection->upstream->resp_head; reply && reply->tosend == 0;
         reply = reply->next)
        reply->skip = true;
    return 1;
}

/* Returns what follows the command's name, or NULL if it is none of the four. */
static char *read_name(char *command, char *end, struct long_get *get)
{
    char *after = skip_word(command, MIN(end, command + sizeof "gets"));

    get->shows_cas = after - command == 4 && command[3] == 's';
    if (after - command != 3 && !get->shows_cas)
        return NULL;
    get->touches = memcmp(command, "gat", 3) == 0;
    return get->touches || memcmp(command, "get", 3) == 0 ? after : NULL;
}

/* Returns the first key, or NULL if memcached can be left to run or refuse the line as it is. */
static char *find_many_keys(char *after_name, char *end, struct long_get *get)
{
    char *first = skip_blanks(after_name, end);
    char *keys = get->touches ? skip_blanks(skip_word(first, end), end) : first;

    if (skip_slice(keys, end) == end)
        return NULL;
    if (get->touches) {
        keys[-1] = '\0';
        bool is_number = safe_strtol(first, &get->expiry);
        keys[-1] = ' ';
        return is_number ? keys : NULL;
    }
    return keys;
}

__attribute__((noinline)) int get_start(struct connection *connection, char *command)
{
    conn *upstream = connection->upstream;
    struct long_get *get = &connection->get;
    char *line = upstream->rcurr, *after_name = read_name(command, line + upstream->rbytes, get);
    int searched = get->searched_bytes;

    get->searched_bytes = 0;
    if (!after_name)
        return try_read_command_ascii(upstream);
    char *newline = memchr(line + searched, '\n', (size_t)(upstream->rbytes - searched));
    if (!newline)
        return IS_UDP(upstream->transport) ? try_read_command_ascii(upstream)
                                           : await_line_end(connection);

    /* For memcached, a NUL ends the line's words too. */
    char *end = line + strnlen(line, (size_t)(newline - line) - (newline[-1] == '\r'));
    char *keys = after_name < end ? find_many_keys(after_name, end, get) : NULL;
    if (!keys) {
        try_read_command_ascii(upstream);
        end_line(connection);
        return 1;
    }
    get->line_bytes = (int)(newline + 1 - line);
    get->key_bytes = (int)(end - line);
    consume(connection, (int)(keys - line));

    /* memcached looks up the keys before a bad one, but answers with nothing but the error. */
    bool fails = has_too_long_a_key(keys, end);
    for (run_slice(connection); fails && get->line_bytes > 0; run_slice(connection))
        conn_release_items(upstream);
    return 1;
}
