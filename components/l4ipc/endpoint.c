/* Endpoints open and close with their components. */
#include "endpoint.h"

#include "components/sched/extension.h"
#include "components/sched/inheritance.h"
#include "components/sched/wait.h"

struct endpoint endpoints[MAX_COMPONENTS];

void extension_allow(uint32_t client, uint32_t server)
{
    endpoints[server].clients[client / 64] |= 1ULL << client % 64;
}

void extension_component_added(uint32_t component)
{
    struct endpoint *endpoint = &endpoints[component];

    spin_lock(&endpoint->callers.lock);
    endpoint->callers.urgency = NO_URGENCY;
    endpoint->is_open = true;
    spin_unlock(&endpoint->callers.lock);
}

static void close_endpoint(struct endpoint *endpoint)
{
    spin_lock(&endpoint->callers.lock);
    endpoint->is_open = false;
    endpoint->callers.owner = NULL;
    inheritance_dismiss(&endpoint->callers, JANUS_SERVER_DIED);
    spin_unlock(&endpoint->callers.lock);
}

void extension_component_stopped(uint32_t component)
{
    close_endpoint(&endpoints[component]);
}

void extension_thread_ended(struct thread *thread)
{
    if (thread->callers)
        close_endpoint(CONTAINER_OF(thread->callers, struct endpoint, callers));
    thread->callers = NULL;
    if (thread->client) {
        deliver(thread->client, 0, 0, JANUS_SERVER_DIED);
        wait_finish(part(thread));
    }
}
