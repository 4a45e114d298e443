#include "calls.h"

#include <errno.h>

#include "net/farewell.h"
#include "net/succession.h"
#include "net/translation.h"

/* For the NIC, and for other tenants, to take a turn's resets. */
#define FAREWELL_PAUSE (MILLISECOND / 5)

/* A turn's worth, after which others may have had the lock. */
static void pass_on(struct tenant *tenant, uint64_t instance)
{
    if (farewell_step(tenant, janus_now())) {
        link_flush();
        manager_block(janus_now() + FAREWELL_PAUSE);
        return;
    }
    succession_step(tenant, instance, janus_now());
    if (tenant->instance != instance)
        manager_pause();
}

void tenant_pass_to_caller(struct tenant *tenant)
{
    const uint64_t caller = janus_context()->caller;

    while (tenant->instance != caller)
        pass_on(tenant, caller);
}

bool caller_is_reachable(uint16_t port)
{
    const uint16_t component = calling_component();

    manager_lock();
    uint16_t machine = ports_find(component, swap16(port));
    bool is_given = machine && !machine_ports[machine].is_leased;
    manager_unlock();
    return is_given ||
           rules_of_anyone_allow(address_of_ipv4(address_of_component(component)), swap16(port));
}

long lease_for_caller(uint32_t protocol, uint16_t port, struct address peer, uint16_t peer_port,
                      bool holds)
{
    struct tenant *tenant = calling_tenant();
    struct conversation with = {peer, swap16(peer_port), swap16(port), protocol};
    long status = -EACCES;

    if ((protocol != PROTOCOL_TCP && protocol != PROTOCOL_UDP) || !port || !peer_port)
        return -EINVAL;
    if (tenant) {
        lock_for(tenant);
        status = tenant_lease(tenant, with, holds, janus_now());
    } else {
        manager_lock();
        tenant_counters[calling_component()].refused++;
    }
    manager_unlock();
    return status;
}

void janus_client_gone(uint64_t client)
{
    struct tenant *tenant = tenant_by_component[janus_component_id(client)];

    manager_lock();
    while (tenant && tenant->instance == client)
        pass_on(tenant, 0);
    manager_unlock();
}
