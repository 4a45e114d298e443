#include "commands.h"

#include <proto_bin.h>
#include <proto_text.h>
#include <string.h>

#include "start.h"

static int chosen_verbosity;
static int chosen_detail;

void commands_start(void)
{
    chosen_verbosity = settings.verbose;
    chosen_detail = settings.detail_enabled;
}

static inline bool starts_with(const char *text, const char *end, const char *prefix)
{
    return (size_t)(end - text) >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
}

/* No other command starts with these words, so this need not find where memcached's token ends. */
static bool is_for_admins(const char *text, const char *end)
{
    while (text < end && *text == ' ')
        text++;
    if (text == end)
        return false;

    switch (*text) {
    case 'c':
        return starts_with(text, end, "cache_memlimit");
    case 'l':
        return starts_with(text, end, "lru");
    case 's':
        return starts_with(text, end, "slabs");
    case 'w':
        return starts_with(text, end, "watch");
    default:
        return false;
    }
}

static int refuse_line(conn *upstream)
{
    char *newline = memchr(upstream->rcurr, '\n', (size_t)upstream->rbytes);

    if (!newline)
        return 0;
    upstream->rbytes -= (int)(newline + 1 - upstream->rcurr);
    upstream->rcurr = newline + 1;
    if (resp_start(upstream))
        out_string(upstream, "CLIENT_ERROR admin commands not allowed");
    else
        conn_set_state(upstream, conn_closing);
    return 1;
}

int command_run(conn *upstream)
{
    bool datagram = IS_UDP(upstream->transport);
    /* Never by datagram: watch would take away the connection that all senders share. */
    bool admin = params.admin && !datagram;
    int result;

    if (datagram || upstream->protocol == negotiating_prot)
        upstream->protocol =
            (uint8_t)upstream->rbuf[0] == PROTOCOL_BINARY_REQ ? binary_prot : ascii_prot;

    if (upstream->protocol == binary_prot)
        result = try_read_command_binary(upstream);
    else if (!admin && is_for_admins(upstream->rcurr, upstream->rcurr + upstream->rbytes))
        result = refuse_line(upstream);
    else
        result = try_read_command_ascii(upstream);

    /*
     * Stock clients expect verbosity and stats detail to succeed, so they are undone instead: one
     * floods the console, and the other takes memory for every new key prefix.
     */
    if (!params.admin &&
        (settings.verbose != chosen_verbosity || settings.detail_enabled != chosen_detail)) {
        settings.verbose = chosen_verbosity;
        settings.detail_enabled = chosen_detail;
    }
    return result;
}
