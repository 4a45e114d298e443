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

/* memcached would already log its answer to this command at the new level. */
static void zero_digits(char *text, const char *end)
{
    for (; text < end && *text != '\n'; text++)
        if (*text >= '1' && *text <= '9')
            *text = '0';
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

/* No other command starts with these words, so this need not find where memcached's token ends. */
static int run_text_unless_for_admins(conn *upstream)
{
    char *text = upstream->rcurr;
    const char *end = text + upstream->rbytes;
    bool for_admins = false;

    while (text < end - 1 && *text == ' ')
        text++;

    switch (*text) {
    case 'c':
        for_admins = starts_with(text, end, "cache_memlimit");
        break;
    case 'l':
        for_admins = starts_with(text, end, "lru");
        break;
    case 's':
        for_admins = starts_with(text, end, "slabs");
        break;
    case 'v':
        if (!params.admin && starts_with(text, end, "verbosity"))
            zero_digits(text, end);
        break;
    case 'w':
        for_admins = starts_with(text, end, "watch");
        break;
    default:
        break;
    }
    return for_admins ? refuse_line(upstream) : try_read_command_ascii(upstream);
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
    else if (admin)
        result = try_read_command_ascii(upstream);
    else
        result = run_text_unless_for_admins(upstream);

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
