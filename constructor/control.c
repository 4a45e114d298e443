/* The control interface: who may ask for what. */
#include <errno.h>
#include <interfaces/control.h>

#include "constructor/build/links.h"
#include "constructor/build/loader.h"
#include "constructor/build/threads.h"
#include "constructor/lifecycle.h"
#include "constructor/memory/pool.h"
#include "constructor/state/image.h"
#include "constructor/state/try.h"

static bool is_controllable(uint32_t id)
{
    return id > SCHEDULER_ID && id <= plan->component_count && components[id].program;
}

/* Both take the lock unless they fail. */

static long lock_for_controller(void)
{
    return component_has(calling_component(), PLAN_GRANTS_CONTROL) && lock_for_caller() ? 0
                                                                                        : -EPERM;
}

static long lock_to_control(uint32_t id)
{
    const bool is_creator = id <= plan->component_count && id &&
                            components[id].template->creator == component_id(calling_component());

    TRY(is_creator && lock_for_caller() ? 0 : lock_for_controller());
    return is_controllable(id) ? 0 : unlock_with(-ESRCH);
}

long serve_control_create(uint32_t component)
{
    TRY(lock_to_control(component));
    if (components[component].state != COMPONENT_GONE)
        return unlock_with(-EEXIST);
    return unlock_with(lifecycle_load(&components[component]) < 0 ? -ENOMEM : 0);
}

long serve_control_destroy(uint32_t component)
{
    TRY(lock_to_control(component));
    lifecycle_destroy(&components[component]);
    return unlock_with(0);
}

static bool is_to_be_replaced(const struct component *component)
{
    return component->state == COMPONENT_LOADING || component->instance.will_restart ||
           (component_has(component, PLAN_ON_FAULT_RESTART) && loader_has_just_faulted(component));
}

long serve_control_await_ready(uint32_t component, uint64_t deadline)
{
    long status = 0;

    TRY(lock_to_control(component));
    const struct component *awaited = &components[component];
    while (!awaited->instance.was_reconnected || is_to_be_replaced(awaited)) {
        if (awaited->state == COMPONENT_GONE)
            return unlock_with(-ECHILD);
        if (status < 0)
            return unlock_with(status);
        status = lifecycle_await_change(awaited, deadline);
    }
    return unlock_with(0);
}

long serve_control_await_gone(uint32_t component, uint64_t deadline, uint8_t *status)
{
    long waited = 0;

    TRY(lock_to_control(component));
    while (components[component].state != COMPONENT_GONE) {
        if (waited < 0)
            return unlock_with(waited);
        waited = lifecycle_await_change(&components[component], deadline);
    }
    *status = components[component].instance.status;
    return unlock_with(0);
}

static long change_links(uint32_t server, uint32_t client, __typeof__(links_delegate) *change)
{
    const struct component *caller =
        is_controllable(server) && is_controllable(client) ? lock_for_caller() : NULL;

    if (!caller)
        return -ESRCH;
    /* Or one whose calls are being revoked could pass them on, ahead of the search for them. */
    job_lock(&components[server].delegation_lock);
    /* Either may have been deleted since. */
    long changed = components[server].program && components[client].program
                       ? change(caller, &components[server], &components[client])
                       : -ESRCH;
    janus_unlock(&components[server].delegation_lock);
    return unlock_with(changed);
}

long serve_control_delegate(uint32_t server, uint32_t client)
{
    return change_links(server, client, links_delegate);
}

long serve_control_revoke(uint32_t server, uint32_t client)
{
    return change_links(server, client, links_revoke);
}

long serve_control_revoke_thread(uint32_t thread)
{
    TRY(lock_for_controller());
    /* No thread may leave the CPU with one of our locks: not this one, nor one amid a request. */
    if (thread == janus_thread())
        return unlock_with(-EDEADLK);
    if (thread >= threads_id_limit())
        return unlock_with(-ESRCH);
    guard_keep_out(thread);
    long status = threads_set_granted(thread, false);
    guard_let_in(thread);
    return unlock_with(status);
}

long serve_control_delegate_thread(uint32_t thread)
{
    TRY(lock_for_controller());
    return unlock_with(threads_set_granted(thread, true));
}

long serve_control_free_memory(uint64_t *bytes)
{
    TRY(lock_for_controller());
    *bytes = free_memory_pages() * PAGE_BYTES;
    return unlock_with(0);
}
