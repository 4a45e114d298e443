/* Endpoints open and close with their components. */
#include "endpoint.h"

#include "components/sched/core/extension.h"
#include "components/sched/waits/inheritance.h"
#include "components/sched/waits/wait.h"

struct endpoint *JANUS_BY_COMPONENT(endpoints);

/* A hash table of who may call whom, never more than half full. Nothing leaves it. */
static __typeof__(_Atomic uint64_t[2]) *JANUS_TABLE(pairs, ID_OF_PAIR);

static uint64_t pair_of(uint32_t client, uint32_t server)
{
    return (uint64_t)client << 32 | server;
}

/* Its place, or the empty one where it belongs. */
static _Atomic uint64_t *place_of(uint64_t pair)
{
    _Atomic uint64_t *places = (_Atomic uint64_t *)pairs;
    const uint64_t count = 2ULL * janus_self.ids.pairs;
    uint64_t index = (pair * 0x9e3779b97f4a7c15 >> 32) * count >> 32;

    while (places[index] && places[index] != pair)
        index = index + 1 < count ? index + 1 : 0;
    return &places[index];
}

void extension_allow(uint32_t client, uint32_t server)
{
    *place_of(pair_of(client, server)) = pair_of(client, server);
}

bool endpoint_admits(uint32_t client, uint32_t server)
{
    return *place_of(pair_of(client, server)) == pair_of(client, server);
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

void extension_thread_doomed(struct thread *thread)
{
    struct endpoint *endpoint = &endpoints[janus_component_id(thread->home)];

    spin_lock(&endpoint->lock);
    thread->is_doomed = true;
    if (endpoint->callers.owner == thread)
        close_endpoint(endpoint);
    spin_unlock(&endpoint->lock);
}

uint32_t extension_dismiss(uint32_t server, uint32_t least)
{
    struct endpoint *endpoint = &endpoints[server];
    bool is_ours = false;

    spin_lock(&endpoint->lock);
    struct thread *caller = endpoint->is_open ? NULL : inheritance_first(&endpoint->callers);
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

/* Whoever has stopped its component, or doomed the thread, dismisses the queued callers. */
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
