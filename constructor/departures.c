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

struct notice {
    struct queued place; /* among the server's early or last notices */
    struct component *client;
};

/* By the stack that the client's first thread has in the server. */
static struct notice *JANUS_TABLE(notices, ID_OF_STACK);

static bool watches(const struct component *server)
{
    return server->state == COMPONENT_READY && server->instance.watches_clients;
}

static struct notice *notice_for(const struct component *server, const struct component *client)
{
    return &notices[reach_find(client, server)->first_stack];
}

static struct component *take_first(struct heap *queue)
{
    return CONTAINER_OF(queue_take_first(queue), struct notice, place)->client;
}

static void let_go(struct instance *server)
{
    if (server->departed)
        supervisor_wake(server->departed);
    server->departed = NULL;
}

void departures_expect(struct component *stopped)
{
    FOR_EACH_SERVER (each, stopped) {
        struct component *server = &components[each->id];

        lock_pause();
        if (!watches(server))
            continue;
        struct notice *notice = notice_for(server, stopped);
        const bool is_first = !server->early_notices.first;

        notice->client = stopped;
        queue_move(&server->early_notices, &notice->place, janus_now() + LINGERING);
        if (is_first)
            sched_wake(server->instance.watcher);
    }
    let_go(&stopped->instance);
    for (; stopped->last_notices.first; lock_pause())
        supervisor_wake(take_first(&stopped->last_notices));
}

void departures_announce(struct component *client)
{
    FOR_EACH_SERVER (each, client) {
        struct component *server = &components[each->id];

        lock_pause();
        if (each->id <= SCHEDULER_ID)
            continue;
        struct notice *notice = notice_for(server, client);

        queue_remove(&notice->place);
        if (!watches(server))
            continue;
        notice->client = client;
        queue_move(&server->last_notices, &notice->place, component_rank(client));
        sched_wake(server->instance.watcher);
    }
}

bool departures_are_over(struct component *client)
{
    uint32_t *done = &client->instance.servers_done;

    for (; *done < client->template->server_count; ++*done) {
        const struct component *server = &components[image_servers(client)[*done].id];

        lock_pause();
        if (component_id(server) <= SCHEDULER_ID)
            continue;
        struct queued *place = &notice_for(server, client)->place;

        if (watches(server) && (place->heap || server->instance.departed == client))
            return false;
        queue_remove(place);
    }
    return true;
}

/* NULL if no notice is due. */
static struct component *take_notice(struct component *server)
{
    if (heap_least_key(&server->early_notices) <= janus_now())
        return take_first(&server->early_notices);
    return server->last_notices.first ? take_first(&server->last_notices) : NULL;
}

long serve_system_next_departure(uint64_t *client)
{
    for (struct component *caller; (caller = lock_for_caller());) {
        struct instance *server = &caller->instance;

        server->watcher = janus_thread();
        let_go(server);
        server->departed = take_notice(caller);
        if (server->departed) {
            *client = server->departed->instance.identity;
            return unlock_with(0);
        }
        const uint64_t deadline = heap_least_key(&caller->early_notices);

        unlock_with(0);
        sched_block(deadline);
    }
    return -ESRCH;
}
