/* The client's side of a rendezvous. */
#include <errno.h>
#include <interfaces/l4ipc.h>

#include "components/sched/core.h"
#include "components/sched/extension.h"
#include "components/sched/inheritance.h"
#include "components/sched/wait.h"
#include "endpoint.h"

/* By client: a bit for each server that the spec lets it call. */
static uint64_t allowed[MAX_COMPONENTS][MAX_COMPONENTS / 64];

void extension_allow(uint32_t client, uint32_t server)
{
    allowed[client][server / 64] |= 1ULL << server % 64;
}

/* Needs the lock, and lets go of it. The server takes its callers from the queue itself. */
static __attribute__((noinline)) long queue_up(struct thread *self, struct endpoint *endpoint)
{
    struct thread *server = endpoint->callers.owner;

    if (!endpoint->is_open) {
        spin_unlock(&endpoint->callers.lock);
        return JANUS_SERVER_DIED;
    }
    SET(self->wait, WAIT_FOR_OTHER);
    inheritance_join(&endpoint->callers, self, true);
    bool has_woken_server = endpoint->waiting && wait_claim(server, WAIT_FOR_OTHER, 0);
    endpoint->waiting = NULL;
    spin_unlock(&endpoint->callers.lock);
    if (has_woken_server)
        wait_finish(server);
    if (server)
        inbox_ask(server, REQUEST_REFRESH);
    return wait_sleep(self, JANUS_FOREVER);
}

static inline long call(struct thread *self, struct endpoint *endpoint)
{
    if (wait_is_interrupted(self))
        return -EINTR;
    if (self->callers == &endpoint->callers)
        return -EDEADLK;
    spin_lock(&endpoint->callers.lock);
    struct thread *server = endpoint->waiting;
    if (!server || server->core != self->core || server->wait != WAIT_FOR_OTHER ||
        server->lenders.urgency != NO_URGENCY)
        return queue_up(self, endpoint);
    endpoint->waiting = NULL;
    spin_unlock(&endpoint->callers.lock);

    SET(self->wait, WAIT_UNINTERRUPTED);
    SET(self->state, THREAD_BLOCKED);
    SET(self->server, server);
    SET(server->wait, WAIT_NONE);
    SET(server->state, THREAD_READY);
    SET(server->urgency, self->urgency);
    SET(server->is_awaited, self->is_awaited);
    server->client = self;
    lend_context(self, server);
    core_hand_over(self, server);
    return self->result;
}

__attribute__((flatten)) long serve_l4ipc_call(uint32_t server, uint64_t first, uint64_t second,
                                               uint64_t *first_reply, uint64_t *second_reply)
{
    uint64_t caller = janus_context()->caller;

    if (server >= MAX_COMPONENTS ||
        !(allowed[janus_component_id(caller)][server / 64] >> server % 64 & 1))
        return -EPERM;
    struct thread *self = core_enter();

    self->message[0] = first;
    self->message[1] = second;
    self->sender = caller;
    long result = call(self, &endpoints[server]);
    *first_reply = self->message[0];
    *second_reply = self->message[1];
    core_leave_chosen(self);
    return result;
}
