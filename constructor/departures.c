#include "constructor/departures.h"

#include <errno.h>
#include <interfaces/sched.h>
#include <interfaces/system.h>

#include "constructor/state/reach.h"
#include "constructor/supervisor.h"

enum {
    /* In nanoseconds. A call that lasts longer in a server may wait for news of its client. */
    LINGERING = 10000000,
};

/* In a server's list, which is in the order of `due`. */
struct expectation {
    struct list_node node;
    const struct component *client;
    uint64_t due;
};

/* By the stack that the client's first thread has in the server. */
static struct expectation *JANUS_TABLE(expectations, ID_OF_STACK);

static bool watches(const struct component *server)
{
    return server->state == COMPONENT_READY && server->instance.watches_clients;
}

static struct expectation *expectation_of(const struct component *client,
                                          const struct component *server)
{
    return &expectations[reach_find(client, server)->first_stack];
}

void departures_expect(const struct component *client)
{
    FOR_EACH_SERVER (each, client) {
        struct component *server = &components[each->id];

        lock_pause();
        if (!watches(server) || expectation_of(client, server)->node.list)
            continue;
        struct expectation *own = expectation_of(client, server);
        const bool is_first = !server->expected.first;

        *own = (struct expectation){.client = client, .due = janus_now() + LINGERING};
        list_append(&server->expected, &own->node);
        if (is_first)
            sched_wake(server->instance.watcher);
    }
}

void departures_begin(const struct component *client)
{
    FOR_EACH_REACHED (server, client) {
        if (component_id(server) > SCHEDULER_ID)
            list_remove(&expectation_of(client, server)->node);
        lock_pause();
    }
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
    if (!server->expected.first)
        return JANUS_FOREVER;
    struct expectation *first = CONTAINER_OF(server->expected.first, struct expectation, node);

    if (janus_now() < first->due)
        return first->due;
    list_remove(&first->node);
    if (!first->client->instance.threads_have_left)
        server->instance.departed = first->client->instance.identity;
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
