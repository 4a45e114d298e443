#include "calls.h"

#include <errno.h>

#include "net/succession.h"
#include "net/translation.h"

void tenant_pass_to_caller(struct tenant *tenant)
{
    const uint64_t caller = janus_context()->caller;

    while (tenant->instance != caller) {
        succession_step(tenant, caller, janus_now());
        if (tenant->instance != caller)
            manager_pause();
    }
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
    while (tenant && tenant->instance == client) {
        succession_step(tenant, 0, janus_now());
        manager_pause();
    }
    manager_unlock();
}
