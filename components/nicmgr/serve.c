/* The nic interface. These functions run on the tenants' threads. */
#include <errno.h>
#include <interfaces/nic.h>
#include <interfaces/sched.h>
#include <janus/self.h>

#include "link.h"
#include "lock.h"
#include "net/batch.h"
#include "net/state/host.h"
#include "senders.h"

_Static_assert((int)NIC_MTU == ETHERNET_MTU, "a packet fills at most one frame");
_Static_assert((int)NIC_RECORD_HEADER == RECORD_HEADER && (int)NIC_RECORD_ALIGN == RECORD_ALIGN,
               "batches are as the interface says");
_Static_assert((int)PACKETS_PER_TURN < LINK_BACKLOG, "senders leave room for ARP and replies");

/* NULL if the caller has no port. */
static struct tenant *calling_tenant(void)
{
    return tenant_by_component[janus_component_id(janus_context()->caller)];
}

long serve_nic_address(uint32_t *address)
{
    struct tenant *tenant = calling_tenant();

    if (!tenant)
        return -EPERM;
    manager_lock();
    tenant_meet(tenant, janus_context()->caller);
    *address = tenant->known_address = host.address;
    manager_unlock();
    return 0;
}

long serve_nic_port(uint32_t index, uint16_t *port)
{
    const struct tenant *tenant = calling_tenant();

    if (!tenant || index >= tenant->port_count)
        return -ENOENT;
    *port = tenant->ports[index];
    return 0;
}

long serve_nic_dropped(uint64_t *inbound, uint64_t *outbound)
{
    const struct tenant *tenant = calling_tenant();

    if (!tenant)
        return -EPERM;
    manager_lock();
    *inbound = tenant->counters->dropped_inbound;
    *outbound = tenant->counters->dropped_outbound;
    manager_unlock();
    return 0;
}

/* A tenant under a flood never blocks, so without this its equals would wait for whole quanta. */
static __attribute__((noinline)) void yield_unlocked(void)
{
    manager_unlock();
    sched_yield_now();
    manager_lock();
}

/* With the lock, as is the next. */
static inline long receive(struct tenant *tenant, uint8_t *records, uint32_t room,
                           uint64_t deadline)
{
    tenant_meet(tenant, janus_context()->caller);
    if (!tenant->inbox.first && deadline != 0) {
        struct waiter waiter = {.thread = janus_active_thread()};

        tenant_add_waiter(tenant, &waiter);
        long status = manager_block(deadline);
        tenant_remove_waiter(tenant, &waiter);
        if (status == -EINTR)
            return status;
    } else if (deadline != 0) {
        yield_unlocked();
    }
    return batch_fill(tenant, records, room);
}

static inline long send(struct tenant *tenant, struct batch batch)
{
    long accepted = 0;

    while (batch.bytes) {
        if (senders_must_wait()) {
            long status = senders_wait(tenant, batch);

            return status < 0 ? status : accepted + status;
        }
        accepted += batch_send(tenant, &batch, janus_now());
        link_flush();
        if (batch.bytes)
            manager_pause();
    }
    return accepted;
}

long serve_nic_receive(uint32_t region, uint32_t offset, uint32_t length, uint64_t deadline)
{
    struct tenant *tenant = calling_tenant();

    if (!tenant)
        return -EPERM;

    uint8_t *records = janus_region_bytes(region, offset, length);
    if (!records)
        return -EFAULT;
    if (length < record_bytes(NIC_MTU))
        return -EINVAL;

    manager_lock();
    long status = receive(tenant, records, length, deadline);
    manager_unlock();
    return status;
}

long serve_nic_send(uint32_t region, uint32_t offset, uint32_t length)
{
    struct tenant *tenant = calling_tenant();

    if (!tenant)
        return -EPERM;

    const uint8_t *records = janus_region_bytes(region, offset, length);
    if (!records)
        return -EFAULT;

    manager_lock();
    long status = send(tenant, (struct batch){records, length});
    manager_unlock();
    return status;
}

__attribute__((flatten)) long serve_nic_exchange(uint32_t region, uint32_t room, uint32_t length,
                                                 uint64_t deadline, uint32_t *address)
{
    struct tenant *tenant = calling_tenant();

    if (!tenant)
        return -EPERM;

    uint8_t *records = janus_region_bytes(region, 0, (uint64_t)room + length);
    if (!records)
        return -EFAULT;
    if (room < record_bytes(NIC_MTU))
        return -EINVAL;

    manager_lock();
    long status = send(tenant, (struct batch){records + room, length});
    if (status >= 0) {
        status =
            receive(tenant, records, room, tenant->known_address == host.address ? deadline : 0);
        *address = tenant->known_address = host.address;
    }
    manager_unlock();
    return status;
}
