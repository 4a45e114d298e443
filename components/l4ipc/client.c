/* The client's side of a rendezvous. */
#include <errno.h>
#include <interfaces/l4ipc.h>

#include "components/sched/core/core.h"
#include "components/sched/waits/inheritance.h"
#include "components/sched/waits/wait.h"
#include "endpoint.h"

/* By client: one that it may call, which saves the search. */
static const struct endpoint **JANUS_BY_COMPONENT(last_called);

/* The server takes its callers from the queue itself. */
static long queue_up(struct thread *self, struct endpoint *endpoint)
{
    spin_lock(&endpoint->lock);
    struct thread *server = endpoint->callers.owner;
    if (!endpoint->is_open) {
        spin_unlock(&endpoint->lock);
        return JANUS_SERVER_DIED;
    }
    SET(self->wait, WAIT_FOR_SERVER);
    inheritance_recall(&endpoint->callers);
    inheritance_join(&endpoint->callers, self, false);
    inheritance_lend(&endpoint->callers);
    bool has_woken_server = server && wait_claim(server, WAIT_FOR_CALL, 0);
    spin_unlock(&endpoint->lock);
    if (has_woken_server)
        wait_finish(server);
    if (server)
        inheritance_refresh_anywhere(server);
    return core_sleep(self, JANUS_FOREVER);
}

static __attribute__((noinline)) void call_by_queue(struct endpoint *endpoint, uint64_t first,
                                                    uint64_t second)
{
    struct thread *self = active_thread();

    deliver(self, first, second, 0);
    self->sender = janus_context()->caller;
    if (wait_is_interrupted(self))
        self->result = -EINTR;
    else if (self->callers == &endpoint->callers)
        self->result = -EDEADLK;
    else
        self->result = queue_up(self, endpoint);
}

/*
 * It takes no lock. A thread of this core does not run meanwhile, so one that waits for a call is
 * still this endpoint's server, and the claim decides between us and a client on another core.
 */
static inline bool call_directly(struct thread *self, struct thread *server, uint64_t caller,
                                 uint64_t first, uint64_t second)
{
    struct core *core = self->core;

    if (PEEK(self->interrupted_for) || !server || server->core != core ||
        PEEK(server->lenders.urgency) != NO_URGENCY ||
        !wait_claim(server, WAIT_FOR_CALL, (long)caller))
        return false;
    server->message[0] = first;
    server->message[1] = second;
    SET(self->wait, WAIT_UNINTERRUPTED);
    SET(self->state, THREAD_BLOCKED);
    SET(self->server, server);
    SET(server->state, THREAD_READY);
    SET(server->urgency, self->urgency);
    SET(server->is_awaited, self->is_awaited);
    server->client = self;
    lend_context(self, server);
    core_hand_over(core, server);
    return true;
}

HOT long serve_l4ipc_call(uint32_t server, uint64_t first, uint64_t second, uint64_t *first_reply,
                          uint64_t *second_reply)
{
    uint64_t caller = janus_context()->caller;
    uint32_t client = janus_component_id(caller);
    struct endpoint *endpoint = PINNED(&endpoints[server]);

    if (SELDOM(last_called[client] != endpoint)) {
        if (!endpoint_admits(client, server))
            return -EPERM;
        last_called[client] = endpoint;
    }
    struct thread *self = core_enter();
    if (!call_directly(self, endpoint->callers.owner, caller, first, second))
        call_by_queue(endpoint, first, second);
    return leave_with_message(self, first_reply, second_reply);
}
