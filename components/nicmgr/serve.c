/* The nic interface. These functions run on the tenants' threads. */
#include <errno.h>
#include <interfaces/nic.h>
#include <interfaces/sched.h>
#include <janus/self.h>

#include "link.h"
#include "net/batch.h"
#include "net/host.h"
#include "poller.h"

_Static_assert((int)NIC_MTU == ETHERNET_MTU, "a packet fills at most one frame");
_Static_assert((int)NIC_RECORD_HEADER == RECORD_HEADER && (int)NIC_RECORD_ALIGN == RECORD_ALIGN,
               "batches are as the interface says");
_Static_assert((int)PACKETS_PER_TURN < LINK_BACKLOG, "senders leave room for ARP and replies");

/* A sender looks for room in the NIC's ring this many times before it gives up. */
enum {
    ROOM_ATTEMPTS = 500
};

#define ROOM_RETRY_TIME (MILLISECOND / 5)

/* NULL if the caller has no port. */
static struct tenant *calling_tenant(void)
{
    return tenant_by_component[janus_component_id(janus_caller())];
}

long serve_nic_address(uint32_t *address)
{
    if (!calling_tenant())
        return -EPERM;
    *address = host.address;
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
    janus_lock(&manager_lock);
    *inbound = tenant->dropped_inbound;
    *outbound = tenant->dropped_outbound;
    janus_unlock(&manager_lock);
    return 0;
}

/* Lets go of the lock meanwhile. */
static long block_unlocked(uint64_t deadline)
{
    janus_unlock(&manager_lock);
    long status = sched_block(deadline);
    janus_lock(&manager_lock);
    return status;
}

static long wait_for_packet(struct tenant *tenant, uint64_t deadline)
{
    struct waiter waiter = {.thread = janus_thread()};

    tenant_add_waiter(tenant, &waiter);
    long status = block_unlocked(deadline);
    tenant_remove_waiter(tenant, &waiter);
    return status;
}

long serve_nic_receive(uint32_t region, uint32_t offset, uint32_t length, uint64_t deadline)
{
    struct tenant *tenant = calling_tenant();

    if (!tenant)
        return -EPERM;

    uint8_t *batch = janus_region_bytes(region, offset, length);
    if (!batch)
        return -EFAULT;
    if (length < record_bytes(NIC_MTU))
        return -EINVAL;

    long status = 0;
    janus_lock(&manager_lock);
    if (!tenant->inbox.first && deadline != 0)
        status = wait_for_packet(tenant, deadline);
    if (status != -EINTR)
        status = batch_fill(tenant, batch, length);
    janus_unlock(&manager_lock);
    return status;
}

/* Returns 0 once the backlog is empty; -EINTR; or -ENOBUFS if the NIC seems to be stuck. */
static long wait_for_room(void)
{
    for (int attempt = 0; attempt < ROOM_ATTEMPTS; attempt++) {
        link_flush();
        if (link_backlog() == 0)
            return 0;
        if (block_unlocked(janus_now() + ROOM_RETRY_TIME) == -EINTR)
            return -EINTR;
    }
    return -ENOBUFS;
}

long serve_nic_send(uint32_t region, uint32_t offset, uint32_t length)
{
    struct tenant *tenant = calling_tenant();

    if (!tenant)
        return -EPERM;

    struct batch batch = {janus_region_bytes(region, offset, length), length};
    if (!batch.next)
        return -EFAULT;

    long accepted = 0;
    long room = 0;
    while (batch.bytes && room != -EINTR) {
        janus_lock(&manager_lock);
        if (room == 0 && link_backlog())
            room = wait_for_room();
        if (room == 0)
            accepted += batch_send(tenant, &batch, janus_now());
        else
            batch_drop(tenant, &batch);
        poller_take_over();
        janus_unlock(&manager_lock);
    }
    return room == -EINTR ? -EINTR : accepted;
}
