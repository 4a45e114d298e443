#include "clients.h"

#include <err.h>
#include <janus/tables.h>
#include <stdlib.h>

struct client **JANUS_BY_COMPONENT(clients);
unsigned client_count;

void clients_start(void)
{
    static struct client *all;

    for (unsigned id = 0; id < janus_self.ids.components; id++)
        client_count += keyspace_of_client[id] != NULL;
    if (client_count == 0)
        return;

    struct client *client = all = calloc(client_count, sizeof *client);
    if (!client)
        errx(EXIT_FAILURE, "its memory is too small for %u clients", client_count);

    for (unsigned id = 0; id < janus_self.ids.components; id++) {
        if (!keyspace_of_client[id])
            continue;
        client->worker = worker_of(id);
        client->keyspace = keyspace_of_client[id];
        client->thread = *client->worker->upstream;
        SLIST_INSERT_HEAD(&client->keyspace->clients, client, in_keyspace);
        clients[id] = client++;
    }
}
