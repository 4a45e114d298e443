#include "constructor/departures.h"

#include <errno.h>
#include <interfaces/sched.h>
#include <interfaces/system.h>

#include "constructor/state/component_set.h"
#include "constructor/state/image.h"
#include "constructor/supervisor.h"

enum {
    /* In nanoseconds. A call that lasts longer in a server may wait for news of its client. */
    LINGERING = 10000000,
};

static struct component_set expected;

static bool watches(const struct component *server)
{
    return server->state == COMPONENT_READY && server->instance.watches_clients;
}

void departures_expect(struct component *client)
{
    client->instance.expected_at = janus_now();
    component_set_add(&expected, component_id(client));
    FOR_EACH_SERVER (each, client) {
        struct component *server = &components[each->id];

        if (watches(server) && !server->instance.is_alerted) {
            server->instance.is_alerted = true;
            sched_wake(server->instance.watcher);
        }
        lock_pause();
    }
}

void departures_begin(const struct component *client)
{
    component_set_remove(&expected, component_id(client));
}

struct component *departures_announce(struct component *client)
{
    struct instance *gone = &client->instance;

    for (; gone->servers_told < client->template->server_count; gone->servers_told++) {
        struct component *server = &components[image_servers(client)[gone->servers_told].id];

        lock_pause();
        if (!watches(server))
            continue;
        if (server->instance.departed)
            return server;
        server->instance.departed = gone->identity;
        sched_wake(server->instance.watcher);
    }
    FOR_EACH_SERVER (each, client) {
        struct component *server = &components[each->id];

        lock_pause();
        if (watches(server) && server->instance.departed == gone->identity)
            return server;
    }
    return NULL;
}

/* Takes an early notice if one is due. Returns when to look again, which may be at once. */
static uint64_t take_overdue(struct component *server)
{
    struct instance *own = &server->instance;
    const struct instance *first = NULL;
    uint64_t expected_at = JANUS_FOREVER;
    /* The search may miss one that stops in a pause, so it must not take any later one either. */
    const uint64_t began = janus_now();

    own->is_alerted = false;
    FOR_EACH_IN_SET (client, &expected) {
        uint64_t at = client->instance.expected_at;

        if (at > own->last_overdue && at < expected_at &&
            image_find_server(client, component_id(server))) {
            first = &client->instance;
            expected_at = at;
        }
        lock_pause();
    }
    if (!first)
        return own->is_alerted ? 0 : JANUS_FOREVER;
    own->is_alerted = true;
    if (began < expected_at + LINGERING)
        return expected_at + LINGERING;
    /* Either may have changed in a pause. */
    if (!own->departed && first->expected_at == expected_at && !first->threads_have_left) {
        own->departed = first->identity;
        own->last_overdue = expected_at;
    }
    return 0;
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
        uint64_t deadline = server->departed ? 0 : take_overdue(caller);
        if (server->departed) {
            server->has_taken_departed = true;
            *client = server->departed;
            return unlock_with(0);
        }
        unlock_with(0);
        sched_block(deadline);
    }
    return -ESRCH;
}
