#include "commands.h"

#include <ctype.h>
#include <proto_bin.h>
#include <proto_text.h>
#include <string.h>

#include "../state/params.h"
#include "connections.h"

static const char for_admins[] = "CLIENT_ERROR admin commands not allowed";
static const char for_one_keyspace[] = "CLIENT_ERROR not allowed among several keyspaces";
static const char for_slabs[] = "CLIENT_ERROR this memcached has no slabs or LRU segments to tune";

static inline bool starts_with(const char *text, const char *end, const char *prefix)
{
    return (size_t)(end - text) >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
}

/* Consumes the line, and readies a reply to it. NULL if there is no line to answer. */
static char *take_line(conn *upstream, int *result)
{
    char *line = upstream->rcurr;
    char *newline = memchr(line, '\n', (size_t)upstream->rbytes);

    if (!newline) {
        /* memcached waits for the rest, or gives up on a line that is too long. */
        *result = try_read_command_ascii(upstream);
        return NULL;
    }
    *result = 1;
    *newline = '\0';
    upstream->rbytes -= (int)(newline + 1 - line);
    upstream->rcurr = newline + 1;
    if (resp_start(upstream))
        return line;
    conn_set_state(upstream, conn_closing);
    return NULL;
}

static __attribute__((noinline)) int refuse(conn *upstream, const char *reason)
{
    int result;

    if (take_line(upstream, &result))
        out_string(upstream, reason);
    return result;
}

/* memcached's own levels print every client's requests. Level 1 here is the keyspace's alone. */
static const char *set_verbosity(conn *upstream, char *line)
{
    char *rest;
    const char *words[4];
    uint32_t level;

    for (int i = 0; i < 4; i++)
        words[i] = strtok_r(i == 0 ? line : NULL, " \r", &rest);
    if (strcmp(words[0], "verbosity") != 0 || !words[1] || words[3])
        return "ERROR";
    upstream->noreply = strcmp(words[2] ? words[2] : words[1], "noreply") == 0;
    if (!safe_strtoul(words[1], &level))
        return "CLIENT_ERROR bad command line format";
    if (level > 1)
        return for_admins;
    calling_keyspace()->is_verbose = level == 1;
    return "OK";
}

static __attribute__((noinline)) int run_verbosity(conn *upstream)
{
    int result;
    char *line = take_line(upstream, &result);

    if (line)
        out_string(upstream, set_verbosity(upstream, line));
    return result;
}

/* Never by datagram: watch would take away the connection that all senders share. */
static bool is_admin(const conn *upstream)
{
    return params.admin && !IS_UDP(upstream->transport);
}

/* For a command that shows the keys of all keyspaces. */
static const char *why_not_to_show(const conn *upstream)
{
    if (!is_admin(upstream))
        return for_admins;
    return keyspace_count > 1 ? for_one_keyspace : NULL;
}

static const char *next_word(const char *text, const char *end)
{
    while (text < end && *text != ' ' && *text != '\n')
        text++;
    while (text < end && *text == ' ')
        text++;
    return text;
}

static const char *why_not_lru(const conn *upstream, const char *text, const char *end)
{
    if (!is_admin(upstream))
        return for_admins;
    if (!starts_with(text, end, "lru_crawler"))
        return for_slabs;
    const char *subcommand = next_word(text, end);
    bool is_dump = starts_with(subcommand, end, "metadump") ||
                   (MEMCACHED_PATCH > 18 && starts_with(subcommand, end, "mgdump"));
    return is_dump ? why_not_to_show(upstream) : NULL;
}

/* memcached itself refuses a malformed line, and `slabs reassign`, since it has no page to move. */
static const char *why_not_slabs(const conn *upstream, const char *text, const char *end)
{
    if (!is_admin(upstream))
        return for_admins;
    const char *subcommand = next_word(text, end), *level = next_word(subcommand, end);
    bool is_setting = starts_with(level, end, "ratio") ||
                      (MEMCACHED_PATCH > 18 &&
                       (starts_with(level, end, "freeratio") || starts_with(level, end, "window")));
    bool is_malformed = level < end && isalpha(*level) && !is_setting;
    return starts_with(subcommand, end, "automove") && !is_malformed ? for_slabs : NULL;
}

/* No other command starts with these words, so this need not find where memcached's token ends. */
static int run_text(struct connection *connection)
{
    conn *upstream = connection->upstream;
    char *text = upstream->rcurr;
    const char *end = text + upstream->rbytes;
    const char *refusal = NULL;

    while (text < end - 1 && *text == ' ')
        text++;

    switch (*text) {
    case 'c':
        if (starts_with(text, end, "cache_memlimit") && !is_admin(upstream))
            refusal = for_admins;
        break;
    case 'g':
        if (upstream->rbytes > GET_SHORT_BYTES)
            return get_start(connection, text);
        break;
    case 'l':
        if (starts_with(text, end, "lru"))
            refusal = why_not_lru(upstream, text, end);
        break;
    case 's':
        if (starts_with(text, end, "slabs"))
            refusal = why_not_slabs(upstream, text, end);
        break;
    case 'v':
        if (starts_with(text, end, "verbosity") && !params.admin)
            return run_verbosity(upstream);
        break;
    case 'w':
        if (starts_with(text, end, "watch"))
            refusal = why_not_to_show(upstream);
        break;
    default:
        break;
    }
    return refusal ? refuse(upstream, refusal) : try_read_command_ascii(upstream);
}

int command_run(conn *upstream)
{
    struct connection *connection = &connections[upstream->sfd];
    bool datagram = IS_UDP(upstream->transport);

    if (!upstream->resp_head)
        connection->text_bytes = 0;
    if (datagram || upstream->protocol == negotiating_prot)
        upstream->protocol =
            (uint8_t)upstream->rbuf[0] == PROTOCOL_BINARY_REQ ? binary_prot : ascii_prot;

    if (upstream->protocol == binary_prot)
        return try_read_command_binary(upstream);
    return connection->get.line_bytes > 0 ? get_continue(connection) : run_text(connection);
}
