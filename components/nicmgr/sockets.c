/* The nic_sockets interface. These functions run on the tenants' threads. */
#include <errno.h>
#include <interfaces/nic_sockets.h>
#include <interfaces/sched_wait.h>
#include <interfaces/system.h>

#include "calls.h"
#include "net/state/routes.h"
#include "net/translation.h"
#include "presence.h"

_Static_assert((int)NIC_SOCKETS_TCP == PROTOCOL_TCP && (int)NIC_SOCKETS_UDP == PROTOCOL_UDP,
               "protocols have IP's numbers");

static _Atomic uint64_t identity; /* 0 until a tenant has asked for it */

long serve_nic_sockets_attach(uint32_t flags, uint64_t *manager, uint32_t *own)
{
    struct tenant *tenant = calling_tenant();

    *own = address_of_component(calling_component());
    if (tenant) {
        lock_for(tenant);
        tenant->wants_errors = true;
        tenant->known_changes = 0;
        if (flags & NIC_SOCKETS_WANTS_IPV6) {
            tenant->wants_ipv6 = true;
            presence_want_ipv6();
        }
        manager_unlock();
    }
    long status = system_identity(manager);

    if (status >= 0)
        identity = *manager;
    return status;
}

long serve_nic_sockets_address(uint32_t version, uint64_t *first, uint64_t *second)
{
    struct address address = {0};

    if (version != 4 && version != 6)
        return -EINVAL;
    manager_lock();
    if (version == 6)
        address = host6.address;
    else if (host.address)
        address = address_of_ipv4(host.address);
    manager_unlock();
    *first = address.first;
    *second = address.second;
    return address.first || address.second ? 0 : -ENETUNREACH;
}

long serve_nic_sockets_port(uint32_t index, uint16_t *inner, uint16_t *machine)
{
    const struct tenant *tenant = calling_tenant();

    if (!tenant || index >= tenant->port_count)
        return -ENOENT;
    *machine = swap16(tenant->ports[index]);
    *inner = swap16(machine_ports[tenant->ports[index]].inner);
    return 0;
}

long serve_nic_sockets_is_reachable(uint16_t port)
{
    return caller_is_reachable(port);
}

long serve_nic_sockets_lease(uint32_t protocol, uint32_t ports, uint64_t first, uint64_t second)
{
    return lease_for_caller(protocol, ports >> 16, (struct address){first, second}, ports, true);
}

long serve_nic_sockets_release(uint32_t protocol, uint16_t port)
{
    struct tenant *tenant = calling_tenant();

    if (protocol != PROTOCOL_TCP && protocol != PROTOCOL_UDP)
        return -EINVAL;
    if (tenant) {
        lock_for(tenant);
        tenant_release(tenant, protocol, swap16(port), janus_now());
        manager_unlock();
    }
    return 0;
}

static void arm(struct tenant *tenant)
{
    if (tenant->known_changes != address_changes) {
        sched_wake(janus_active_thread());
        return;
    }
    tenant_remove_waiter(tenant, &tenant->armed);
    tenant->armed.thread = janus_active_thread();
    tenant_add_waiter(tenant, &tenant->armed);
}

static long receive(struct tenant *tenant, uint8_t *records, uint32_t room, uint32_t flags)
{
    uint32_t received = 0;

    /* A turn may find only packets that were meant for an earlier instance. */
    while (tenant->inbox.first && !(received = batch_fill(tenant, records, room, janus_now())))
        manager_pause();
    if (!received && flags & NIC_SOCKETS_ARM)
        arm(tenant);
    else if (!received && flags & NIC_SOCKETS_STAND_BY)
        tenant->standby = janus_active_thread();
    else if (tenant->inbox.first)
        tenant_wake_standby(tenant);
    return received;
}

long serve_nic_sockets_exchange(uint32_t region, uint32_t room, uint32_t length, uint32_t flags,
                                uint32_t *changes)
{
    struct tenant *tenant = calling_tenant();
    uint8_t *records = janus_region_bytes(region, 0, (uint64_t)room + length);

    if (!records)
        return -EFAULT;
    if (room < record_bytes(ETHERNET_MTU))
        return -EINVAL;
    if (!tenant) {
        *changes = 1;
        return 0;
    }

    lock_for(tenant);
    if (flags & NIC_SOCKETS_DISARM)
        tenant_remove_waiter(tenant, &tenant->armed);
    long status = send_batch(tenant, (struct batch){records + room, length});
    if (status >= 0)
        status = flags & NIC_SOCKETS_SEND_ONLY ? 0 : receive(tenant, records, room, flags);
    *changes = tenant->known_changes = address_changes;
    manager_unlock();
    return status;
}

long serve_nic_sockets_doze(uint64_t manager, uint64_t deadline)
{
    if (manager != identity)
        return JANUS_SERVER_DIED;
    /* The constructor wakes a Linux instance for the host. */
    return sched_wait_block_for(janus_context()->caller, 1ULL << 32 | CONSTRUCTOR_ID, deadline);
}
