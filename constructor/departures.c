#include "constructor/departures.h"

#include <errno.h>
#include <interfaces/sched.h>
#include <interfaces/system.h>

#include "constructor/image.h"
#include "constructor/supervisor.h"

/* The instance that watches that link's clients, or NULL. */
static struct instance *watcher_of(const struct component *client, uint32_t link)
{
    struct component *server = image_server(client, link);

    return server->state == COMPONENT_READY && server->instance.watches_clients &&
                   image_is_first_link_to_server(client, link)
               ? &server->instance
               : NULL;
}

bool departures_announce(struct component *client)
{
    struct instance *gone = &client->instance;

    for (; gone->links_told < client->plan->link_count; gone->links_told++) {
        struct instance *server = watcher_of(client, gone->links_told);

        if (server && server->departed)
            return false;
        if (server) {
            server->departed = gone->identity;
            sched_wake(server->watcher);
        }
    }
    for (uint32_t link = 0; link < client->plan->link_count; link++) {
        const struct instance *server = watcher_of(client, link);

        if (server && server->departed == gone->identity)
            return false;
    }
    return true;
}

long serve_system_next_departure(uint64_t *client)
{
    for (struct component *caller; (caller = lock_for_caller());) {
        struct instance *server = &caller->instance;

        server->watcher = janus_thread();
        if (server->has_taken_departed) {
            server->has_taken_departed = false;
            server->departed = 0;
            supervisor_wake();
        } else if (server->departed) {
            server->has_taken_departed = true;
            *client = server->departed;
            return unlock_with(0);
        }
        lock_release(&constructor_lock);
        sched_block(JANUS_FOREVER);
    }
    return -ESRCH;
}
