/* The server's side of a rendezvous. */
#include <errno.h>
#include <interfaces/l4ipc.h>

#include "components/sched/core.h"
#include "components/sched/inheritance.h"
#include "components/sched/wait.h"
#include "endpoint.h"

/* Answers the client, if there is one. Both are ready afterwards, each at its own urgency. */
static __attribute__((noinline)) void answer(struct thread *self)
{
    if (!self->client)
        return;
    core_dequeue(self->core, self->context);
    wait_finish(part(self, 0));
    inheritance_refresh(self);
    core_enqueue(self->core, self->context);
}

/* Needs the lock. Skips callers whose wait has just been interrupted. */
static struct thread *take_caller(struct thread *self)
{
    for (struct thread *client; (client = inheritance_first(self->callers));) {
        enum wait queued = WAIT_FOR_OTHER;
        bool is_ours = atomic_compare_exchange_strong(&client->wait, &queued, WAIT_UNINTERRUPTED);

        if (is_ours)
            client->server = self;
        inheritance_leave(self->callers, client);
        if (is_ours)
            return client;
    }
    return NULL;
}

static void start_serving(struct thread *self, struct thread *client)
{
    self->client = client;
    if (client->core == self->core) {
        core_dequeue(self->core, self->context);
        lend_context(client, self);
        core_enqueue(self->core, self->context);
    }
    inheritance_refresh(self);
    core_schedule(self);
}

/* Returns with a client, whom a direct switch may also have brought, or with the endpoint closed.
 */
static __attribute__((noinline)) void await_client(struct thread *self, struct endpoint *endpoint)
{
    for (bool is_open = true; is_open && !self->client;) {
        spin_lock(&endpoint->callers.lock);
        struct thread *client = take_caller(self);
        is_open = endpoint->is_open;
        if (is_open && !client) {
            endpoint->waiting = self;
            SET(self->wait, WAIT_FOR_OTHER);
        }
        spin_unlock(&endpoint->callers.lock);
        if (client)
            start_serving(self, client);
        else if (is_open)
            wait_sleep(self, JANUS_FOREVER);
        else
            core_schedule(self);
    }
}

/* Switches straight back to the client, unless others are waiting or an urgency has changed. */
static inline bool answer_directly(struct thread *self, struct endpoint *endpoint)
{
    struct thread *client = self->client;

    if (self->context == &self->own_context || client->urgency != self->urgency ||
        client->is_awaited != self->is_awaited)
        return false;
    spin_lock(&endpoint->callers.lock);
    if (endpoint->callers.waiters.first || !endpoint->is_open) {
        spin_unlock(&endpoint->callers.lock);
        return false;
    }
    part(self, 0);
    SET(self->wait, WAIT_FOR_OTHER);
    SET(self->state, THREAD_BLOCKED);
    SET(client->state, THREAD_READY);
    endpoint->waiting = self;
    spin_unlock(&endpoint->callers.lock);
    core_hand_over(self, client);
    return true;
}

static __attribute__((noinline)) long become_server(struct thread *self, uint64_t caller)
{
    struct endpoint *endpoint = &endpoints[janus_component_id(caller)];

    if (self->home != caller)
        return -EPERM;
    spin_lock(&endpoint->callers.lock);
    if (endpoint->is_open && !endpoint->callers.owner) {
        endpoint->callers.owner = self;
        self->callers = &endpoint->callers;
    }
    spin_unlock(&endpoint->callers.lock);
    return self->callers ? 0 : -EBUSY;
}

__attribute__((flatten)) long serve_l4ipc_reply_and_wait(uint64_t first_reply,
                                                         uint64_t second_reply, uint64_t *first,
                                                         uint64_t *second)
{
    uint64_t caller = janus_context()->caller;
    struct thread *self = core_enter();
    long result = self->callers && self->home == caller ? 0 : become_server(self, caller);

    if (result == 0) {
        struct endpoint *endpoint = CONTAINER_OF(self->callers, struct endpoint, callers);

        if (self->client) {
            self->client->message[0] = first_reply;
            self->client->message[1] = second_reply;
        }
        if (!answer_directly(self, endpoint))
            answer(self);
        if (!self->client)
            await_client(self, endpoint);
        result = self->client ? (long)self->client->sender : -EINTR;
    }
    if (result > 0) {
        *first = self->client->message[0];
        *second = self->client->message[1];
    }
    core_leave_chosen(self);
    return result;
}

long serve_l4ipc_reply(uint64_t first_reply, uint64_t second_reply)
{
    struct thread *self = core_enter();
    struct thread *client = self->home == janus_context()->caller ? self->client : NULL;

    if (client) {
        client->message[0] = first_reply;
        client->message[1] = second_reply;
        answer(self);
    }
    core_leave(self);
    return client ? 0 : -ENOENT;
}
