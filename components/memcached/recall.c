#include "recall.h"

#include "connections/connections.h"

enum {
    /* A connection that has moved no bytes for this long goes first. */
    STALLED_SECONDS = 2,
    MAX_ROUNDS = 8,
};

struct recall {
    struct client *client;
    rel_time_t quiet_seconds;
};

/* A value that is still arriving is the connection's item. Any reply may hold one. */
static long drop_holders_of_client(void *argument)
{
    const struct recall *recall = argument;
    struct connection *connection;
    long dropped = 0;

    LIST_FOREACH(connection, &recall->client->open, link)
    {
        const conn *upstream = connection->upstream;

        if (connection->ended || connection->lent || !(upstream->item || upstream->resp_head) ||
            current_time - connection->last_moved < recall->quiet_seconds)
            continue;
        connection_drop(connection, "a connection held borrowed memory, and was dropped");
        dropped++;
    }
    return dropped;
}

static bool drop_holders(struct keyspace *borrower, rel_time_t quiet_seconds)
{
    struct client *client;
    long dropped = 0;

    SLIST_FOREACH(client, &borrower->clients, in_keyspace)
    {
        dropped +=
            client_run(client, drop_holders_of_client, &(struct recall){client, quiet_seconds});
    }
    return dropped > 0;
}

static long reclaim(void *borrower)
{
    *(struct keyspace **)borrower = shares_reclaim();
    return 0;
}

void recall_pages(struct client *caller)
{
    for (int round = 0; round < MAX_ROUNDS; round++) {
        struct keyspace *borrower = NULL;

        client_run(caller, reclaim, (void *)&borrower);
        if (!borrower)
            return;
        if (!drop_holders(borrower, STALLED_SECONDS))
            drop_holders(borrower, 0);
    }
}
