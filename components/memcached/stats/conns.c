/* `stats conns`: the connections of the caller's keyspace. */
#include "../connections/connections.h"
#include "lines.h"

static const char *state_name(enum conn_states state)
{
    switch (state) {
#define NAME(each)                                                                                 \
    case each:                                                                                     \
        return #each;
        NAME(conn_new_cmd)
        NAME(conn_waiting)
        NAME(conn_read)
        NAME(conn_parse_cmd)
        NAME(conn_write)
        NAME(conn_nread)
        NAME(conn_swallow)
        NAME(conn_mwrite)
        NAME(conn_watch)
#undef NAME
    default:
        return "conn_closing";
    }
}

/* Another worker may be changing the connection, but memcached never frees one. */
static void describe(const conn *upstream, void *asker)
{
    const char *address = IS_UDP(upstream->transport) ? "udp:0.0.0.0" : "tcp:0.0.0.0";
    unsigned slot = (unsigned)upstream->sfd;

    add_text(asker, "", slot, "addr", address);
    add_text(asker, "", slot, "listen_addr", address);
    add_text(asker, "", slot, "state", state_name(upstream->state));
    add_number(asker, "", slot, "secs_since_last_cmd", current_time - upstream->last_cmd_time);
}

void process_stats_conns(ADD_STAT add_stats, void *asker)
{
    (void)add_stats;
    connections_visit(calling_keyspace(), describe, asker);
}
