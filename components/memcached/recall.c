#include "recall.h"

#include "connections.h"

enum {
    /* A connection that has moved no bytes for this long goes first. */
    STALLED_SECONDS = 2,
    MAX_ROUNDS = 8,
};

/* A value that is still arriving is the connection's item. Any reply may hold one. */
static bool drop_holders(struct keyspace *borrower, rel_time_t quiet_seconds)
{
    struct client *client;
    struct connection *connection;
    bool dropped = false;

    SLIST_FOREACH(client, &borrower->clients, in_keyspace)
    {
        client_enter(client);
        LIST_FOREACH(connection, &client->open, link)
        {
            const conn *upstream = connection->upstream;

            if (connection->ended || connection->lent || !(upstream->item || upstream->resp_head) ||
                current_time - connection->last_moved < quiet_seconds)
                continue;
            connection_drop(connection, "a connection held borrowed memory, and was dropped");
            dropped = true;
        }
        client_leave(client);
    }
    return dropped;
}

void recall_pages(struct client *caller)
{
    for (int round = 0; round < MAX_ROUNDS; round++) {
        client_enter(caller);
        struct keyspace *borrower = shares_reclaim();
        client_leave(caller);

        if (!borrower)
            return;
        if (!drop_holders(borrower, STALLED_SECONDS))
            drop_holders(borrower, 0);
    }
}
