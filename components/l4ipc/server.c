/* The server's side of a rendezvous. */
#include <errno.h>
#include <interfaces/l4ipc.h>

#include "components/sched/core/core.h"
#include "components/sched/state/cpu_time.h"
#include "components/sched/waits/inheritance.h"
#include "components/sched/waits/wait.h"
#include "endpoint.h"

/* Both are ready afterwards, each at its own urgency. */
static void answer(struct thread *self, uint64_t first, uint64_t second)
{
    deliver(self->client, first, second, 0);
    core_dequeue(self->core, self->context);
    wait_finish(part(self));
    inheritance_refresh(self);
    core_enqueue(self->core, self->context);
    cpu_time_switch(self->core, self->context);
}

/* Needs the lock. Skips callers whose wait has just been interrupted. */
static struct thread *take_caller(struct thread *self)
{
    for (struct thread *client; (client = inheritance_first(self->callers));) {
        enum wait queued = WAIT_FOR_SERVER;
        bool is_ours = atomic_compare_exchange_strong(&client->wait, &queued, WAIT_UNINTERRUPTED);

        if (is_ours)
            client->server = self;
        inheritance_recall(self->callers);
        inheritance_leave(self->callers, client);
        inheritance_lend(self->callers);
        if (is_ours)
            return client;
    }
    return NULL;
}

static void start_serving(struct thread *self, struct thread *client)
{
    self->client = client;
    deliver(self, client->message[0], client->message[1], (long)client->sender);
    if (client->core == self->core) {
        core_dequeue(self->core, self->context);
        lend_context(client, self);
        core_enqueue(self->core, self->context);
        cpu_time_switch(self->core, self->context);
    }
    inheritance_refresh(self);
    core_schedule(self);
}

/* Returns with a client, whom a direct switch may also have brought, or with -EINTR as its result.
 */
static __attribute__((noinline)) void await_client(void)
{
    struct thread *self = active_thread();
    struct endpoint *endpoint = CONTAINER_OF(self->callers, struct endpoint, callers);

    for (bool is_open = true; is_open && !self->client;) {
        spin_lock(&endpoint->lock);
        is_open = endpoint->is_open;
        struct thread *client = is_open ? take_caller(self) : NULL;
        if (is_open && !client)
            SET(self->wait, WAIT_FOR_CALL);
        spin_unlock(&endpoint->lock);
        if (client)
            start_serving(self, client);
        else if (is_open)
            core_sleep(self, JANUS_FOREVER);
        else
            core_schedule(self);
    }
    if (!self->client)
        deliver(self, 0, 0, -EINTR);
}

static long become_server(struct thread *self)
{
    struct endpoint *endpoint = &endpoints[janus_component_id(self->home)];

    spin_lock(&endpoint->lock);
    if (endpoint->is_open && !endpoint->callers.owner && !self->is_doomed) {
        endpoint->callers.owner = self;
        endpoint->callers.owner_life = self->lenders.life;
        self->callers = &endpoint->callers;
        inheritance_lend(self->callers);
    }
    spin_unlock(&endpoint->lock);
    return self->callers ? 0 : -EBUSY;
}

static __attribute__((noinline)) void answer_and_wait(uint64_t first, uint64_t second)
{
    struct thread *self = active_thread();
    long refusal = self->callers ? 0 : become_server(self);

    if (refusal) {
        deliver(self, 0, 0, refusal);
        return;
    }
    if (self->client)
        answer(self, first, second);
    await_client();
}

/* Switches straight back to the client, unless others are waiting or an urgency has changed. */
static inline bool answer_directly(struct thread *self, uint64_t first, uint64_t second)
{
    struct endpoint *endpoint = CONTAINER_OF(self->callers, struct endpoint, callers);
    struct thread *client = self->client;

    if (!client || self->context != client->context ||
        PEEK(client->urgency) != PEEK(self->urgency) ||
        PEEK(client->is_awaited) != PEEK(self->is_awaited))
        return false;
    struct context *context = client->context;
    spin_lock(&endpoint->lock);
    if (endpoint->callers.waiters.first || !endpoint->is_open) {
        spin_unlock(&endpoint->lock);
        return false;
    }
    SET(self->wait, WAIT_FOR_CALL);
    spin_unlock(&endpoint->lock);
    give_context_back(self, client, context);
    forget_client(self, client);
    deliver(client, first, second, 0);
    SET(self->state, THREAD_BLOCKED);
    SET(client->state, THREAD_READY);
    core_hand_over(self->core, client);
    return true;
}

HOT long serve_l4ipc_reply_and_wait(uint64_t first_reply, uint64_t second_reply, uint64_t *first,
                                    uint64_t *second)
{
    struct thread *self = active_thread();

    if (self->home != janus_context()->caller)
        return -EPERM;
    core_enter_as(self);
    if (!answer_directly(self, first_reply, second_reply))
        answer_and_wait(first_reply, second_reply);
    else if (!self->client)
        await_client();
    return leave_with_message(self, first, second);
}

long serve_l4ipc_reply(uint64_t first_reply, uint64_t second_reply)
{
    struct thread *self = core_enter();
    bool has_client = self->home == janus_context()->caller && self->client;

    if (has_client)
        answer(self, first_reply, second_reply);
    core_leave(self);
    return has_client ? 0 : -ENOENT;
}
