#include "constructor/departures.h"

#include <errno.h>
#include <interfaces/sched.h>
#include <interfaces/system.h>

#include "constructor/image.h"
#include "constructor/supervisor.h"

static bool watches(const struct component *server)
{
    return server->state == COMPONENT_READY && server->instance.watches_clients;
}

struct component *departures_announce(struct component *client)
{
    struct instance *gone = &client->instance;

    for (; gone->links_told < client->plan->link_count; gone->links_told++) {
        struct component *server = image_server(client, gone->links_told);

        lock_pause();
        /* The search pauses too, so the server may have stopped by its end. */
        if (!watches(server) || !image_is_first_link_to_server(client, gone->links_told) ||
            !watches(server))
            continue;
        if (server->instance.departed)
            return server;
        server->instance.departed = gone->identity;
        sched_wake(server->instance.watcher);
    }
    for (uint32_t link = 0; link < client->plan->link_count; link++) {
        struct component *server = image_server(client, link);

        lock_pause();
        if (watches(server) && server->instance.departed == gone->identity)
            return server;
    }
    return NULL;
}

long serve_system_next_departure(uint64_t *client)
{
    for (struct component *caller; (caller = lock_for_caller());) {
        struct instance *server = &caller->instance;

        server->watcher = janus_thread();
        if (server->has_taken_departed) {
            server->has_taken_departed = false;
            server->departed = 0;
            supervisors_tell_of(caller);
        }
        if (server->departed) {
            server->has_taken_departed = true;
            *client = server->departed;
            return unlock_with(0);
        }
        janus_unlock(&constructor_lock);
        sched_block(JANUS_FOREVER);
    }
    return -ESRCH;
}
