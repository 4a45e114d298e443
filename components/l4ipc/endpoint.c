/* Endpoints open and close with their components. */
#include "endpoint.h"

#include "components/sched/core/extension.h"
#include "components/sched/waits/inheritance.h"
#include "components/sched/waits/wait.h"

struct endpoint endpoints[MAX_COMPONENTS];

void extension_allow(uint32_t client, uint32_t server)
{
    endpoints[server].clients[client / 64] |= 1ULL << client % 64;
}

void extension_component_added(uint32_t component)
{
    struct endpoint *endpoint = &endpoints[component];

    spin_lock(&endpoint->lock);
    endpoint->callers.lock = &endpoint->lock;
    endpoint->is_open = true;
    spin_unlock(&endpoint->lock);
}

/* Needs the lock. */
static void close_endpoint(struct endpoint *endpoint)
{
    inheritance_recall(&endpoint->callers);
    endpoint->is_open = false;
    endpoint->callers.owner = NULL;
}

void extension_component_stopped(uint32_t component)
{
    struct endpoint *endpoint = &endpoints[component];

    spin_lock(&endpoint->lock);
    close_endpoint(endpoint);
    spin_unlock(&endpoint->lock);
}

uint32_t extension_dismiss(uint32_t server, uint32_t least)
{
    struct endpoint *endpoint = &endpoints[server];
    bool is_ours = false;

    spin_lock(&endpoint->lock);
    struct thread *caller = inheritance_first(&endpoint->callers);
    uint32_t priority = caller ? urgency_priority(caller->waiter.key) : 0;
    if (caller && priority >= least) {
        /* While it is still in the queue it cannot have begun another wait. */
        is_ours = wait_claim(caller, WAIT_FOR_SERVER, JANUS_SERVER_DIED);
        inheritance_leave(&endpoint->callers, caller);
    }
    spin_unlock(&endpoint->lock);
    if (is_ours)
        wait_finish(caller);
    return priority;
}

/* A thread ends only with its component, whose stop dismisses the callers. */
void extension_thread_ended(struct thread *thread)
{
    if (thread->callers) {
        spin_lock(thread->callers->lock);
        close_endpoint(CONTAINER_OF(thread->callers, struct endpoint, callers));
        spin_unlock(thread->callers->lock);
    }
    thread->callers = NULL;
    if (thread->client) {
        deliver(thread->client, 0, 0, JANUS_SERVER_DIED);
        wait_finish(part(thread));
    }
}
